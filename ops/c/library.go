package c

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/native/dl"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/install"
)

// library is a shared library in this process.
type library struct {
	// name is the scenario's name for the library.
	name string
	// ofMachine says that the library was given by name, and so also offers the functions of its dependencies.
	ofMachine bool
	file      *os.File
	own       linkedFile
	loaded    *dl.Library
	// unloads says that closing the library leaves nothing of it in the process.
	unloads bool
	// installs lists the installs that the user has named for the process.
	installs  []install.Named
	functions map[string]function
}

// resident keeps the files of the libraries that stay loaded open.
// The loader knows a copy by its descriptor's number, and a stack's frames are named from it.
var resident []*os.File

// floatMode is the floating-point mode of the user's code, which lasts while the case holds a library.
var floatMode ffi.FloatMode

// hold loads l.file, which lies at path, and gives the library to the case. A failure is placed at the argument.
func (l *library) hold(c ops.Call, argumentName, path string) (loadResult, error) {
	if err := checkSanitizerSpeaks(); err != nil {
		return loadResult{}, errors.Join(err, l.file.Close())
	}
	l.installs = install.AllNamed(c)
	linked := &linkage{installs: l.installs}
	defer linked.close()
	if err := l.load(c, path, linked); err != nil {
		failed := l.loadFailure(argumentName, path, err)
		return loadResult{}, errors.Join(failed, l.file.Close(), children.endIfIdle())
	}
	if !l.unloads {
		resident = append(resident, l.file)
		userFiles = append(userFiles, linked.files...)
	}
	l.functions = map[string]function{}
	heldLibraries = append(heldLibraries, l)
	return loadResult{ops.Hold(c, l, ops.Lifetime{})}, nil
}

// load readies the process for the library, and opens it.
func (l *library) load(c ops.Call, path string, linked *linkage) error {
	if err := l.examine(path, linked); err != nil {
		return err
	}
	l.unloads = l.own.exports.Unloads()
	if !l.unloads {
		if err := l.expectLastingChanges(c); err != nil {
			return err
		}
	}
	if err := supplyInstalls(linked); err != nil {
		return err
	}
	err := watchInstalls(l.installs, l.open)
	if err != nil && l.loaded != nil {
		c.ServeNoLaterCase()
	}
	return err
}

// expectLastingChanges comes before code that may change the process for good, or start a program.
func (l *library) expectLastingChanges(c ops.Call) error {
	// No case may see what an earlier case left in the process, or its bundle would not fail the same way.
	c.ServeNoLaterCase()
	return children.begin(l.installs)
}

// loadFailure words the cause for which the library was not loaded. A mistake stays a mistake.
func (l *library) loadFailure(argumentName, path string, cause error) error {
	words := strings.TrimPrefix(cause.Error(), "load "+path+": ")
	failed := argument.Invalid(argumentName, "%s cannot be loaded: %s", l.name, words)
	if known, ok := errors.AsType[*ops.Error](cause); ok {
		failed.Mistake = known.Mistake
	}
	return failed
}

// examine reads the library and its dependencies into linked. An error says why it must not be loaded.
func (l *library) examine(path string, linked *linkage) error {
	own, err := readLinked(l.file, path)
	if err != nil {
		return err
	}
	own.name = cmp.Or(own.exports.Soname(), filepath.Base(l.name))
	own.named = true
	l.own = own
	if err := own.exports.CheckMachine(); err != nil {
		return err
	}

	// The library may need a libffi too. Whether the runner's comes first must not depend on earlier cases.
	_, _ = ffi.Open() // A call reports its lack.
	linked.files = []linkedFile{own}
	if err := linked.follow(path); err != nil {
		return err
	}

	for _, file := range linked.files {
		if err := checkSanitizers(file); err != nil {
			return err
		}
	}
	return checkUniqueVariables(own)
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
func (l *library) Release() error {
	heldLibraries = slices.DeleteFunc(heldLibraries, func(other *library) bool { return other == l })
	unloadErr := l.unload()
	return errors.Join(children.endIfIdle(), unloadErr)
}

// unload closes a library that can be closed.
func (l *library) unload() error {
	if !l.unloads {
		return nil
	}
	var err error
	floatMode.During(func() { err = l.loaded.Close() })
	// A library that stays loaded may have bound itself to this one, which then stays too.
	if len(userFiles) > 0 && dl.Held(l.own.path) != "" {
		resident = append(resident, l.file)
		userFiles = append(userFiles, l.own)
		return err
	}
	return errors.Join(err, l.file.Close())
}
