package c

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/dl"
	"scenariorunner/native/exports"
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
	exports   *exports.Library
	loaded    *dl.Library
	unloads   bool
	functions map[string]function
}

// function is one that has been looked up.
type function struct {
	address unsafe.Pointer
	// prototype is nil without debug information.
	prototype *exports.Prototype
}

// resident keeps the files of the libraries that stay loaded. The loader knows a copy by its descriptor's number, and a stack is named from it.
var resident []*os.File

// floatMode is that of the user's code, which lasts while the case holds a library. held counts those.
var (
	floatMode ffi.FloatMode
	held      int
)

// open loads a library, whose constructors are the user's code too.
func open(name string) (loaded *dl.Library, err error) {
	if held == 0 {
		floatMode = ffi.DefaultFloatMode()
	}
	floatMode.During(func() { loaded, err = dl.Open(name) })
	return loaded, err
}

// hold loads l.file from its path, unless that is done, and gives the library to the case.
func (l *library) hold(c ops.Call, argument, path string) (_ loadResult, err error) {
	if l.exports, err = exports.Read(l.file); err == nil {
		err = l.exports.CheckMachine()
	}
	if err == nil && l.loaded == nil {
		l.loaded, err = open(path)
	}
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "load "+path+": ")
		return loadResult{}, errors.Join(invalid(argument, "%s cannot be loaded: %s", l.name, cause), l.file.Close())
	}
	// No case may see what an earlier one left in the library, or its bundle would not fail the same way.
	if l.unloads = l.exports.Unloads(); !l.unloads {
		resident = append(resident, l.file)
		ops.ServeNoLaterCase(c)
	}
	l.functions = map[string]function{}
	held++
	return loadResult{ops.Hold(c, l, ops.Lifetime{})}, nil
}

// Kind implements [ops.Resource].
func (*library) Kind() ops.Kind { return "library" }

// Release implements [ops.Resource].
func (l *library) Release() (err error) {
	if held--; !l.unloads {
		return nil
	}
	floatMode.During(func() { err = l.loaded.Close() })
	return errors.Join(err, l.file.Close())
}

func (l *library) find(c ops.Call, name string) (f function, err error) {
	if f, known := l.functions[name]; known {
		return f, nil
	}
	// Of a file, only its own functions count: the C library has an index, a step and a y0 to stand in for a missing one.
	if _, own := slices.BinarySearch(l.exports.Functions(), name); own || l.ofMachine && !l.exports.IsVariable(name) && !strings.ContainsRune(name, 0) {
		f.address, _ = l.loaded.Symbol(name)
	}
	if f.address == nil {
		return f, l.missing(name)
	} else if exports.Lasts(name) {
		ops.ServeNoLaterCase(c)
	}
	f.prototype = l.exports.Prototype(name)
	l.functions[name] = f
	return f, nil
}

func (l *library) missing(name string) error {
	if l.exports.IsVariable(name) {
		return invalid("function", "%q is a variable of %s, and no function", name, l.name)
	}
	names := l.exports.Functions()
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
