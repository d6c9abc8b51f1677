package ucx

/*
#define _GNU_SOURCE
#include <fnmatch.h>
#include <stdlib.h>

static int describes(const char *pattern, void *name) {
	return fnmatch(pattern, ((const char *(*)(void))name)(), FNM_CASEFOLD) == 0;
}
*/
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"scenariorunner/native/dl"
	"scenariorunner/native/scratch"
)

// ConfigRules say what UCX may take from the ucx.conf files of the user and of the current folder.
// With the zero value it takes all.
type ConfigRules struct {
	// Allowed, if set, picks the settings of the current folder's file that apply.
	Allowed func(name, value string) bool
	// Hidden, if set, picks settings that apply from none of these files.
	Hidden func(name, value string) bool
}

// Rules must be set before UCX loads.
var Rules ConfigRules

// ConfigFile is a ucx.conf that UCX has read.
type ConfigFile struct {
	Path string
	// Settings holds those that apply on this machine. Refused names those that [ConfigRules.Allowed] did not pick.
	Settings map[string]string
	Refused  []string
}

// configSource is a file with the lines that UCX gets to see of it.
type configSource struct {
	path    string
	lines   []configLine
	refused []string
}

// userConfig holds the files of the user and of the current folder, as they were when UCX loaded.
var userConfig []configSource

// readUserConfig gives the files in the order in which UCX reads them, and reports whether it may read them itself.
func (r ConfigRules) readUserConfig() (files []configSource, whole bool) {
	whole = true
	var own []os.FileInfo
	for _, folder := range []string{os.Getenv("HOME"), os.Getenv("UCX_CONFIG_DIR")} {
		if info, err := os.Stat(folder); err == nil {
			own, files = append(own, info), appendConfig(files, filepath.Join(folder, configName))
		}
	}
	// In a folder that the environment names, the file is the user's own.
	if here, err := os.Stat("."); err == nil && !slices.ContainsFunc(own, func(info os.FileInfo) bool { return os.SameFile(info, here) }) {
		before := len(files)
		files = appendConfig(files, configName)
		if _, err := os.Lstat(configName); err == nil && r.Allowed != nil {
			if whole = false; len(files) > before {
				files[before].refuse(r.Allowed)
			}
		}
	}
	for i := 0; i < len(files) && r.Hidden != nil; i++ {
		before := len(files[i].lines)
		files[i].lines = slices.DeleteFunc(files[i].lines, func(l configLine) bool { return r.Hidden(l.name, l.value) })
		whole = whole && len(files[i].lines) == before
	}
	return files, whole
}

// appendConfig adds the file at a path, if there is one. A file that is read twice counts where it is read last.
func appendConfig(files []configSource, path string) []configSource {
	lines, found := readConfig(path)
	if full, err := filepath.Abs(path); err == nil {
		path = full
	}
	if !found {
		return files
	}
	return append(slices.DeleteFunc(files, func(f configSource) bool { return f.path == path }), configSource{path: path, lines: lines})
}

func (f *configSource) refuse(allowed func(name, value string) bool) {
	f.lines = slices.DeleteFunc(f.lines, func(l configLine) bool {
		refused := !l.fits() || !l.isCondition() && !allowed(l.name, l.value)
		if refused {
			f.refused = append(f.refused, l.name)
		}
		return refused
	})
	slices.Sort(f.refused)
	f.refused = slices.Compact(f.refused)
}

// UnderRules calls load, which loads a UCX, so that it reads only what [Rules] let it.
// UCX has no switch for that, and reads its files once, while it loads. So for that
// time the process moves to a folder that holds a copy of the lines that may apply.
func UnderRules(load func() error) (err error) {
	// It has been read by then, and a version that does not know it would warn.
	defer func() { err = errors.Join(err, os.Unsetenv(hookPause)) }()
	files, whole := Rules.readUserConfig()
	if userConfig = files; whole {
		return load()
	}
	for _, file := range files {
		if file.refused != nil {
			fmt.Fprintf(os.Stderr, "WARN %s: left out %.1000s: without --trust, a %s in the current folder sets only what a scenario's env can\n",
				file.path, strings.Join(file.refused, ", "), configName)
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	folder, err := scratch.Folder("runner-ucx-")
	if err != nil {
		return fmt.Errorf("copy what may apply of %s: %w", configName, err)
	}
	defer func() { err = errors.Join(err, os.Chdir(here), scratch.Remove(folder)) }()
	if err := errors.Join(os.WriteFile(filepath.Join(folder, configName), []byte(formatConfig(files)), 0o600), os.Chdir(folder)); err != nil {
		return err
	}
	moved := map[string]string{"HOME": folder, "UCX_CONFIG_DIR": folder, "UCX_LOG_FILE": logFileFrom(here)}
	for name, value := range moved {
		if before, set := os.LookupEnv(name); set {
			defer func() { err = errors.Join(err, os.Setenv(name, before)) }()
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return errors.Join(err, load())
}

// logFileFrom gives UCX_LOG_FILE with a relative name resolved, since UCX opens the file while it loads.
func logFileFrom(folder string) string {
	value := os.Getenv("UCX_LOG_FILE")
	name := strings.TrimPrefix(value, "file:")
	if value == "" || value == "stdout" || value == "stderr" || filepath.IsAbs(name) {
		return value
	}
	return filepath.Join(folder, name)
}

// Config gives the files that the loaded UCX has read, the weakest first.
func Config(loaded Info) ([]ConfigFile, error) {
	folder := filepath.Dir(loaded.Path)
	libucs, err := dl.Open(filepath.Join(folder, "libucs.so.0"))
	if err != nil {
		return nil, err
	}
	var files []ConfigFile
	for _, source := range append(installConfig(libucs.Path()), userConfig...) {
		file := ConfigFile{Path: source.path, Settings: map[string]string{}, Refused: source.refused}
		skipped := -1
		for _, line := range source.lines {
			switch {
			case line.section == skipped:
			case !line.isCondition():
				file.Settings[line.name] = line.value
			case !line.holds(libucs):
				skipped = line.section
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// installConfig reads the system's file and the one beside the library. Only the library's
// text says where they are: the first is chosen by its build, and the second moved in 1.17.
func installConfig(libucs string) (files []configSource) {
	text, _ := os.ReadFile(libucs)
	if end := bytes.Index(text, []byte("/etc/ucx\x00")); end >= 0 {
		files = appendConfig(files, string(text[bytes.LastIndexByte(text[:end], 0)+1:end])+"/etc/ucx/"+configName)
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(libucs))
	for _, beside := range []string{"../etc/" + configName, "../etc/ucx/" + configName} {
		if bytes.Contains(text, []byte(beside+"\x00")) {
			files = appendConfig(files, filepath.Join(folder, beside))
		}
	}
	return files
}

// holds reports whether a condition fits this machine. Before 1.17, UCX knows no conditions, and applies every section.
func (l configLine) holds(libucs *dl.Library) bool {
	if _, err := libucs.Symbol(conditions["Product name"]); err != nil {
		return true
	}
	name, err := libucs.Symbol(conditions[l.name])
	pattern := C.CString(l.value)
	defer C.free(unsafe.Pointer(pattern))
	return err != nil || C.describes(pattern, name) != 0
}
