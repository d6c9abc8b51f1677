package ucx

/*
#define _GNU_SOURCE
#include <fnmatch.h>
#include <stdlib.h>

// Reports whether the text that a function gives matches the pattern.
static int matches_text_of(const char *pattern, void *function) {
	const char *(*text)(void) = function;
	return fnmatch(pattern, text(), FNM_CASEFOLD) == 0;
}
*/
import "C"

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"scenariorunner/native/dl"
)

// ConfigFile is a ucx.conf that UCX has read.
type ConfigFile struct {
	Path string
	// Settings holds the file's settings that apply on this machine.
	Settings map[string]string
	// Refused names the settings that [ConfigRules.Allowed] did not pick.
	Refused []string
}

// configSource is a ucx.conf with those of its lines that UCX gets to see.
type configSource struct {
	path    string
	lines   []configLine
	refused []string
}

// appendConfig adds the file at a path, if it exists. A file that is read twice counts where it is read last.
func appendConfig(files []configSource, path string) []configSource {
	lines, found := readConfig(path)
	if !found {
		return files
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	files = slices.DeleteFunc(files, func(f configSource) bool { return f.path == path })
	return append(files, configSource{path: path, lines: lines})
}

// Config gives the files that the loaded UCX has read, the weakest first.
func Config(loaded Info) ([]ConfigFile, error) {
	library, err := dl.Open(filepath.Join(filepath.Dir(loaded.Path), libucs))
	if err != nil {
		return nil, err
	}
	var files []ConfigFile
	for _, source := range append(installConfig(library.Path()), userConfig...) {
		settings := source.settingsInForce(library)
		files = append(files, ConfigFile{Path: source.path, Settings: settings, Refused: source.refused})
	}
	return files, nil
}

// settingsInForce leaves out the rest of each section after a condition that does not hold on this machine.
func (f *configSource) settingsInForce(library *dl.Library) map[string]string {
	settings := map[string]string{}
	skippedSection := -1
	for _, line := range f.lines {
		if line.section == skippedSection {
			continue
		}
		if !line.isCondition() {
			settings[line.name] = line.value
		} else if !line.holds(library) {
			skippedSection = line.section
		}
	}
	return settings
}

// installConfig reads the system's ucx.conf, and the one beside the libucs at that path.
// Only the strings in the library say where they are.
func installConfig(libraryPath string) []configSource {
	var files []configSource
	binary, _ := os.ReadFile(libraryPath)

	// The build chooses the system's folder, whose name is a C string that ends in /etc/ucx.
	if end := bytes.Index(binary, []byte("/etc/ucx\x00")); end >= 0 {
		start := bytes.LastIndexByte(binary[:end], 0) + 1
		files = appendConfig(files, string(binary[start:end])+"/etc/ucx/"+configName)
	}

	// The file beside the library moved in 1.17.
	folder, _ := filepath.EvalSymlinks(filepath.Dir(libraryPath))
	for _, beside := range []string{"../etc/" + configName, "../etc/ucx/" + configName} {
		if bytes.Contains(binary, []byte(beside+"\x00")) {
			files = appendConfig(files, filepath.Join(folder, beside))
		}
	}
	return files
}

// holds reports whether a condition fits this machine, by the functions of the libucs that is loaded.
func (l configLine) holds(library *dl.Library) bool {
	if _, err := library.Symbol(conditions["Product name"]); err != nil {
		return true // Before 1.17, UCX knows no conditions, and applies every section.
	}
	function, err := library.Symbol(conditions[l.name])
	if err != nil {
		return true
	}
	pattern := C.CString(l.value)
	defer C.free(unsafe.Pointer(pattern))
	return C.matches_text_of(pattern, function) != 0
}
