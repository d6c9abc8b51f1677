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
	"scenariorunner/ops/kit/install"
)

// A process holds one library of each name, and the loader hands that one to all who need the name.
// This file finds out what a library would get in a process of its own, and refuses it anything else.

// linkedFile is a library's file, as it was when it was loaded.
type linkedFile struct {
	// name is the name that the loader knows the file by: its soname, or else the last part of its path.
	name string
	path string
	info os.FileInfo
	// named says that a step names the file. Any other file is a dependency of such a library.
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

// heldLibraries lists the libraries that the case holds. Unless they unload, their files are in userFiles too.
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
	// runtimeSymbol matches the mangled names in std and __gnu_cxx, and their guards.
	runtimeSymbol = regexp.MustCompile(`^_Z(GV)?Z?(NK?)?(St|9__gnu_cxx)`)
	systemFolder  = regexp.MustCompile(`^(/usr)?/lib(64|/[^/]+-linux-gnu)?$`)
)

// linkage describes the code that the load of one library would add to this process.
type linkage struct {
	// files starts with the library itself.
	files []linkedFile
	// installs take the place of the libraries of the same names that the files need.
	installs []install.Named
	// found holds the path that the loader would take for each name, once it has been asked.
	found map[string]string
	// opened holds the files of the dependencies, until the load is over.
	opened []*os.File
}

// follow adds the dependencies of the first file, at any depth. path is what the loader will be given for that file.
func (k *linkage) follow(path string) error {
	seen := map[string]bool{}
	// The list grows during the loop.
	for i := 0; i < len(k.files); i++ {
		for _, name := range k.files[i].exports.Needs() {
			if seen[name] || runtimeLibrary.MatchString(name) || k.isInstalled(name) {
				continue
			}
			seen[name] = true
			if err := k.askLoader(path); err != nil {
				return err
			}
			if err := k.need(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// isInstalled reports whether a named install supplies the library of a name.
func (k *linkage) isInstalled(name string) bool {
	for _, named := range k.installs {
		if slices.Contains(named.Libraries, name) {
			return true
		}
	}
	return false
}

// askLoader fills k.found, once. That starts a process, which most libraries have no need of.
func (k *linkage) askLoader(path string) error {
	if k.found != nil {
		return nil
	}
	found, err := dl.Search(path)
	k.found = found
	return err
}

// need adds the library of a name, unless the process holds it. A missing library is left for the loader to report.
func (k *linkage) need(name string) error {
	wanted := k.found[name]
	held := dl.Held(name)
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

func readLinked(file *os.File, path string) (linkedFile, error) {
	info, err := file.Stat()
	if err != nil {
		return linkedFile{}, err
	}
	exports, err := elfsymbols.Read(file)
	return linkedFile{path: path, info: info, exports: exports}, err
}

// mayServe reports whether the library that the process holds under a name may be used where the loader would
// find wanted. wanted is "" if the loader would find nothing.
func mayServe(held, name, wanted string) bool {
	// A library that leads the loader to no folder of its own takes what the runner or a step has chosen.
	anyServes := wanted == "" || systemFolder.MatchString(filepath.Dir(wanted))

	namesakes := userFilesNamed(name)
	index := slices.IndexFunc(namesakes, func(f linkedFile) bool { return f.path == held })
	if index < 0 {
		// The runner has loaded the held library, and no step has.
		heldInfo, _ := os.Stat(held)
		wantedInfo, _ := os.Stat(wanted)
		return anyServes || os.SameFile(heldInfo, wantedInfo)
	}

	heldFile := namesakes[index]
	if heldFile.isAt(wanted) {
		return true
	}
	chosenByStep := slices.ContainsFunc(namesakes, func(f linkedFile) bool { return f.named })
	hasRival := slices.ContainsFunc(namesakes, func(f linkedFile) bool { return !os.SameFile(f.info, heldFile.info) })
	return anyServes && chosenByStep && !hasRival
}

// ownProcess is the remedy for two builds of one library.
const ownProcess = "load each build in a process of its own, with procs and proc, or in a case of its own"

// errStandsIn words the refusal of a library whose dependency the held library would replace.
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

// checkUniqueVariables refuses a second build of a C++ library that would share the first build's variables.
func checkUniqueVariables(file linkedFile) error {
	for _, other := range userFilesNamed(file.name) {
		if other.isAt(file.path) {
			continue
		}
		others := other.exports.UniqueVariables()
		for _, symbol := range file.exports.UniqueVariables() {
			if !runtimeSymbol.MatchString(symbol) && slices.Contains(others, symbol) {
				return fmt.Errorf("it would share %s with %s (build it with -fno-gnu-unique, or %s)",
					demangle.Filter(symbol), other.path, ownProcess)
			}
		}
	}
	return nil
}
