package ucx

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scenariorunner/native/scratch"
)

// This file limits the settings that UCX takes from the ucx.conf files of the user and of the current folder.

// ConfigRules pick the settings that UCX may take from those files. With the zero value it takes all.
type ConfigRules struct {
	// Allowed, if set, picks the settings of the current folder's file that apply.
	Allowed func(name, value string) bool
	// Hidden, if set, picks settings that apply from none of these files.
	Hidden func(name, value string) bool
}

// Rules must be set before UCX loads.
var Rules ConfigRules

// userConfig holds the files of the user and of the current folder, as they were when UCX loaded.
var userConfig []configSource

// readUserConfig gives the files in the order in which UCX reads them, with only the lines that the rules let through.
// whole says that UCX may read the files themselves.
func (r ConfigRules) readUserConfig() (files []configSource, whole bool) {
	whole = true
	var ownFolders []os.FileInfo
	for _, folder := range []string{os.Getenv("HOME"), os.Getenv("UCX_CONFIG_DIR")} {
		if info, err := os.Stat(folder); err == nil {
			ownFolders = append(ownFolders, info)
			files = appendConfig(files, filepath.Join(folder, configName))
		}
	}

	// The current folder's file may be a stranger's, unless the environment names that folder.
	if workingElsewhere(ownFolders) {
		before := len(files)
		files = appendConfig(files, configName)
		// UCX must not open that file, even if it is no plain file and we have not read it.
		if _, err := os.Lstat(configName); err == nil && r.Allowed != nil {
			whole = false
			if len(files) > before {
				files[before].keepOnly(r.Allowed)
			}
		}
	}

	if r.Hidden != nil {
		for i := range files {
			if changed := files[i].hide(r.Hidden); changed {
				whole = false
			}
		}
	}
	return files, whole
}

// workingElsewhere reports whether the current folder exists, and is none of the folders.
func workingElsewhere(folders []os.FileInfo) bool {
	here, err := os.Stat(".")
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(folders, func(folder os.FileInfo) bool { return os.SameFile(folder, here) })
}

// keepOnly removes the settings that are not allowed, and notes their names.
// It also removes a line that is too long, whose rest UCX would take for a further setting.
func (f *configSource) keepOnly(allowed func(name, value string) bool) {
	var kept []configLine
	for _, line := range f.lines {
		if line.fits() && (line.isCondition() || allowed(line.name, line.value)) {
			kept = append(kept, line)
		} else {
			f.refused = append(f.refused, line.name)
		}
	}
	f.lines = kept
	slices.Sort(f.refused)
	f.refused = slices.Compact(f.refused)
}

// hide removes the settings that are hidden, and reports whether there were any.
func (f *configSource) hide(hidden func(name, value string) bool) (changed bool) {
	before := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(line configLine) bool { return hidden(line.name, line.value) })
	return len(f.lines) < before
}

// UnderRules calls load, which loads a UCX, so that this UCX reads only the settings that [Rules] let through.
func UnderRules(load func() error) (err error) {
	// UCX has read the variable once it has loaded, and a version that does not know it would warn.
	defer func() { err = errors.Join(err, os.Unsetenv(hookPause)) }()

	files, whole := Rules.readUserConfig()
	userConfig = files
	if whole {
		return load()
	}
	for _, file := range files {
		if file.refused != nil {
			fmt.Fprintf(os.Stderr, "WARN %s: left out %.1000s: "+
				"without --trust, a %s in the current folder sets only what a scenario's env can\n",
				file.path, strings.Join(file.refused, ", "), configName)
		}
	}
	return loadWithConfig(formatConfig(files), load)
}

// loadWithConfig calls load while the text is the only ucx.conf of the user's. UCX has no switch for that, and
// reads its files once, while it loads. So for that time the process moves to a folder that holds only the text.
func loadWithConfig(text string, load func() error) (err error) {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	folder, err := scratch.Folder("runner-ucx-")
	if err != nil {
		return fmt.Errorf("copy what may apply of %s: %w", configName, err)
	}
	defer func() { err = errors.Join(err, scratch.Remove(folder)) }()
	if err := os.WriteFile(filepath.Join(folder, configName), []byte(text), 0o600); err != nil {
		return err
	}

	if err := os.Chdir(folder); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.Chdir(here)) }()

	moved := map[string]string{"HOME": folder, "UCX_CONFIG_DIR": folder, "UCX_LOG_FILE": logFileFrom(here)}
	for name, value := range moved {
		before, set := os.LookupEnv(name)
		if !set {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.Setenv(name, before)) }()
	}
	return load()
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
