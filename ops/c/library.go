package c

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/dl"
	"scenariorunner/native/elfsymbols"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
)

// library is a shared library in this process.
type library struct {
	// name is the scenario's for it.
	name string
	// ofMachine says that it was given by name, and so also offers the functions of those that it needs.
	ofMachine bool
	file      *os.File
	own       linkedFile
	loaded    *dl.Library
	unloads   bool
	functions map[string]function
}

// function is one that has been looked up.
type function struct {
	address unsafe.Pointer
	// prototype is nil without debug information.
	prototype *debuginfo.Prototype
}

// resident keeps the files of the libraries that stay loaded. The loader knows a copy by its descriptor's number, and a stack is named from it.
var resident []*os.File

// floatMode is that of the user's code, which lasts while the case holds a library.
var floatMode ffi.FloatMode

// hold loads l.file, which lies at path, and gives the library to the case.
func (l *library) hold(c ops.Call, argument, path string) (loadResult, error) {
	linked := linkage{suppliesUCX: namedUCX(c) != ""}
	defer linked.close()
	err := l.examine(c, path, &linked)
	if err == nil {
		err = watchUCX(c, l.open)
	}
	if err != nil {
		if l.loaded != nil {
			ops.ServeNoLaterCase(c)
		}
		cause := strings.TrimPrefix(err.Error(), "load "+path+": ")
		failed := invalid(argument, "%s cannot be loaded: %s", l.name, cause)
		var known *ops.Error
		failed.Mistake = errors.As(err, &known) && known.Mistake
		return loadResult{}, errors.Join(failed, l.file.Close())
	}
	// No case may see what an earlier one left in the library, or its bundle would not fail the same way.
	l.unloads = l.own.exports.Unloads()
	if !l.unloads {
		resident = append(resident, l.file)
		userFiles = append(userFiles, linked.files...)
		ops.ServeNoLaterCase(c)
	}
	l.functions = map[string]function{}
	heldLibraries = append(heldLibraries, l)
	return loadResult{ops.Hold(c, l, ops.Lifetime{})}, nil
}

// examine reads the library and all that it needs, and readies the process. An error says why it must not be loaded.
func (l *library) examine(c ops.Call, path string, linked *linkage) (err error) {
	if l.own, err = readLinked(l.file, path); err != nil {
		return err
	}
	l.own.name = cmp.Or(l.own.exports.Soname(), filepath.Base(l.name))
	l.own.named = true
	if err := l.own.exports.CheckMachine(); err != nil {
		return err
	}
	// The library may need a libffi too. Whether the runner's comes first must not depend on earlier cases.
	_, _ = ffi.Open() // A call reports its lack.
	linked.files = []linkedFile{l.own}
	if err := linked.follow(path); err != nil {
		return err
	}
	for _, file := range linked.files {
		if err := checkSanitizers(file); err != nil {
			return err
		}
	}
	if err := checkUniqueVariables(l.own); err != nil {
		return err
	}
	if linked.suppliesUCX {
		return supplyUCX(c, *linked)
	}
	return nil
}

// open loads the library, whose constructors are the user's code too.
func (l *library) open() (err error) {
	if len(heldLibraries) == 0 {
		floatMode = ffi.DefaultFloatMode()
	}
	floatMode.During(func() { l.loaded, err = dl.Open(l.own.path) })
	return err
}

// Kind implements [ops.Resource].
func (*library) Kind() ops.Kind { return "library" }

// Release implements [ops.Resource].
func (l *library) Release() (err error) {
	heldLibraries = slices.DeleteFunc(heldLibraries, func(other *library) bool { return other == l })
	if !l.unloads {
		return nil
	}
	floatMode.During(func() { err = l.loaded.Close() })
	// A library that stays loaded may have bound itself to this one.
	if len(userFiles) > 0 && dl.Held(l.own.path) != "" {
		resident = append(resident, l.file)
		userFiles = append(userFiles, l.own)
		return err
	}
	return errors.Join(err, l.file.Close())
}

func (l *library) find(c ops.Call, name string) (f function, err error) {
	if f, known := l.functions[name]; known {
		return f, nil
	}
	// Of a file, only its own functions count: the C library has an index, a step and a y0 to stand in for a missing one.
	if _, own := slices.BinarySearch(l.own.exports.Functions(), name); own || l.ofMachine && !l.own.exports.IsVariable(name) && !strings.ContainsRune(name, 0) {
		f.address, _ = l.loaded.Symbol(name)
	}
	if f.address == nil {
		return f, l.missing(name)
	} else if elfsymbols.Lasts(name) {
		ops.ServeNoLaterCase(c)
	}
	f.prototype = l.own.exports.Prototype(name)
	l.functions[name] = f
	return f, nil
}

func (l *library) missing(name string) error {
	if l.own.exports.IsVariable(name) {
		return invalid("function", "%q is a variable of %s, and no function", name, l.name)
	}
	names := l.own.exports.Functions()
	for _, symbol := range names {
		if demangle.Filter(symbol, demangle.NoParams) == name {
			return invalid("function", `%s has %q only as C++ (declare it extern "C", or call %s)`, l.name, name, symbol)
		}
	}
	const most = 20
	has := "it exports: " + strings.Join(names, ", ")
	if len(names) > most {
		has = fmt.Sprintf("`nm -D` lists its %d", len(names))
	} else if len(names) == 0 {
		has = "it exports none"
	}
	return invalid("function", "%s has no function %q, or it is static or hidden (%s)", l.name, name, has)
}
