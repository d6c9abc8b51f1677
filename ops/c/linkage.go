package c

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/dl"
	"scenariorunner/native/elfsymbols"
)

// A process holds one library of each name, and the loader hands that one to all who need the name.
// This file finds out what a library would get in a process of its own, and refuses it anything else.

// linkedFile is a library's file, as it was when it was loaded.
type linkedFile struct {
	// name is what the loader knows it by. A file without a soname that a step names has the file's name.
	name, path string
	info       os.FileInfo
	// named says that a step names it. The others are needed by such a library.
	named bool
	// exports can be read only until the load is over, but for its symbols.
	exports *elfsymbols.Library
}

// isAt reports whether a path leads to this file, unchanged.
func (f linkedFile) isAt(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(f.info, now) && f.info.ModTime().Equal(now.ModTime())
}

// userFiles lists the files that steps have loaded into this process for good.
var userFiles []linkedFile

// heldLibraries lists those that the case holds. Unless they unload, their files are in userFiles too.
var heldLibraries []*library

// userFilesNamed gives the loaded files of the user that have a name.
func userFilesNamed(name string) []linkedFile {
	files := slices.Clone(userFiles)
	for _, l := range heldLibraries {
		files = append(files, l.own)
	}
	return slices.DeleteFunc(files, func(f linkedFile) bool { return f.name != name })
}

var (
	// runtimeLibrary matches the runtimes of C and C++, of which any version serves.
	runtimeLibrary = regexp.MustCompile(`^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so\.\d|ld-linux)`)
	// runtimeVariable matches the mangled names in std and __gnu_cxx, and their guards.
	runtimeVariable = regexp.MustCompile(`^_Z(GV)?Z?(NK?)?(St|9__gnu_cxx)`)
	systemFolder    = regexp.MustCompile(`^(/usr)?/lib(64|/[^/]+-linux-gnu)?$`)
)

// linkage is what the load of one library would add to this process.
type linkage struct {
	// files starts with the library itself.
	files []linkedFile
	// suppliesUCX says that the case's install takes the place of the UCX that they need, and needsUCX
	// that they need one.
	suppliesUCX, needsUCX bool
	// found holds the loader's answer, once it has been asked.
	found  map[string]string
	opened []*os.File
}

// follow adds all that the first file needs, at any depth. target is what the loader is to be given.
func (k *linkage) follow(target string) (err error) {
	seen := map[string]bool{}
	for i := 0; i < len(k.files); i++ {
		for _, name := range k.files[i].exports.Needs() {
			if seen[name] || runtimeLibrary.MatchString(name) {
				continue
			}
			seen[name] = true
			if k.suppliesUCX && ucxLibrary.MatchString(name) {
				k.needsUCX = true
				continue
			}
			if k.found == nil {
				if k.found, err = dl.Search(target); err != nil {
					return err
				}
			}
			if err := k.need(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// need adds the library of a name, unless the process holds it. The loader will name one that is missing.
func (k *linkage) need(name string) error {
	wanted, held := k.found[name], dl.Held(name)
	if held != "" && !mayServe(held, name, wanted) {
		return errStandsIn(held, name, wanted)
	}
	if held != "" || wanted == "" {
		return nil
	}
	file, err := os.Open(wanted)
	if err != nil {
		return err
	}
	k.opened = append(k.opened, file)
	needed, err := readLinked(file, wanted)
	if err != nil {
		return fmt.Errorf("%s: %w", wanted, err)
	}
	needed.name = name
	k.files = append(k.files, needed)
	return nil
}

func (k *linkage) close() {
	for _, file := range k.opened {
		_ = file.Close() // It was only read.
	}
}

func readLinked(file *os.File, path string) (f linkedFile, err error) {
	f.path = path
	if f.info, err = file.Stat(); err != nil {
		return f, err
	}
	f.exports, err = elfsymbols.Read(file)
	return f, err
}

// mayServe reports whether the held library of a name may be used where the loader would find wanted, or "" for none.
func mayServe(held, name, wanted string) bool {
	users := userFilesNamed(name)
	first := slices.IndexFunc(users, func(f linkedFile) bool { return f.path == held })
	// A library that leads the loader to no place of its own takes what the runner or a step has chosen.
	anyServes := wanted == "" || systemFolder.MatchString(filepath.Dir(wanted))
	if first < 0 {
		heldInfo, _ := os.Stat(held)
		wantedInfo, _ := os.Stat(wanted)
		return anyServes || os.SameFile(heldInfo, wantedInfo)
	}
	chosen := slices.ContainsFunc(users, func(f linkedFile) bool { return f.named })
	rival := slices.ContainsFunc(users, func(f linkedFile) bool { return !os.SameFile(f.info, users[first].info) })
	return users[first].isAt(wanted) || anyServes && chosen && !rival
}

const ownProcess = "load each build in a process of its own, with procs and proc, or in a case of its own"

func errStandsIn(held, name, wanted string) error {
	remedy := ownProcess
	if len(userFilesNamed(name)) == 0 {
		remedy = "to have the runner use it too, name it in LD_PRELOAD under env"
	}
	switch wanted {
	case "":
		wanted = name
	case held:
		held = "an earlier build"
	}
	return fmt.Errorf("it needs %s, and would get %s, which the process holds under that name (%s)",
		wanted, held, remedy)
}

// checkUniqueVariables refuses a second build of a C++ library that would take the first one's variables for its own.
func checkUniqueVariables(file linkedFile) error {
	for _, other := range userFilesNamed(file.name) {
		if other.isAt(file.path) {
			continue
		}
		others := other.exports.UniqueVariables()
		for _, symbol := range file.exports.UniqueVariables() {
			if !runtimeVariable.MatchString(symbol) && slices.Contains(others, symbol) {
				return fmt.Errorf("it would share %s with %s (build it with -fno-gnu-unique, or %s)",
					demangle.Filter(symbol), other.path, ownProcess)
			}
		}
	}
	return nil
}
