package c

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"scenariorunner/native/dl"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// The loader binds all that needs a library of some name to the first one that it has loaded, whatever
// RPATH or RUNPATH say. So the user's library gets the case's install of UCX if that is loaded before it.
// Any other UCX is a mistake, which no `error` or `xfail` accepts, since the result says nothing of the install.

var (
	// ucxLibrary matches the names that every install gives its libraries.
	ucxLibrary = regexp.MustCompile(`^libuc[ptsm]\.so\.0$`)
	// ucxFile matches their files, also as a Python wheel renames them.
	ucxFile = regexp.MustCompile(`^libuc[ptsm](-[0-9a-f]+)?\.so`)
)

// ucxVariable is defined by any code that has UCX linked into it.
const ucxVariable = "ucs_global_opts"

// namedUCX gives the install that the user has named for the case, or "".
func namedUCX(c ops.Call) string { return cmp.Or(c.Settings().Flag("ucx"), os.Getenv("RUNNER_UCX")) }

// supplyUCX loads the named install if a library may use UCX. It refuses a library that has a UCX of its own.
func supplyUCX(c ops.Call, linked linkage) error {
	install, _ := ucx.NamedInstall(c.Settings().Flag("ucx"))
	uses := linked.needsUCX
	for _, file := range linked.files {
		holdsUCX := file.exports.Defines(ucxVariable) || file.exports.Mentions(install.Mark)
		if holdsUCX && !ucxLibrary.MatchString(file.name) {
			return ops.Mistakef("", "%s has a UCX of its own, and would not use %s (link it to libucp.so.0)",
				file.name, namedUCX(c))
		}
		opensUCX := file.exports.Imports("dlopen") && file.exports.Mentions("libucp.so")
		uses = uses || opensUCX || ucxLibrary.MatchString(file.name)
	}
	if !uses {
		return nil
	}
	_, err := ucx.Version(c.Settings().Flag("ucx"))
	return err
}

// watchUCX runs the user's code, and fails if that loads a UCX other than the named install.
func watchUCX(c ops.Call, run func() error) error {
	if namedUCX(c) == "" {
		return run()
	}
	before := dl.Loaded()
	if err := run(); err != nil {
		return err
	}
	for _, path := range dl.Loaded() {
		if slices.Contains(before, path) || !ucxFile.MatchString(filepath.Base(path)) {
			continue
		}
		install, err := ucx.Version(c.Settings().Flag("ucx"))
		if err != nil || !inOneFolder(path, install.Path) {
			return ops.Mistakef("", "the library has loaded another UCX than the case's %s: %s", namedUCX(c), path)
		}
	}
	return nil
}

func inOneFolder(a, b string) bool {
	folderA, _ := os.Stat(filepath.Dir(a))
	folderB, _ := os.Stat(filepath.Dir(b))
	return os.SameFile(folderA, folderB)
}

// keepUCXApart serves a run that names no install, where a library keeps the UCX that it is linked to.
// The runner's own UCX must then neither stand in for that in a later case, nor be mixed with it in this one.
func keepUCXApart(c ops.Call) error {
	if namedUCX(c) != "" || ucx.Loaded() == "" {
		return nil
	}
	ops.ServeNoLaterCase(c)
	for _, file := range userFiles {
		if !ucxLibrary.MatchString(file.name) {
			continue
		}
		own, err := defaultUCX()
		if err != nil {
			return err
		}
		if !inOneFolder(file.path, own) {
			return ops.Mistakef("", "a library has loaded %s, and UCX's ops need %s (choose one install with --ucx)",
				file.path, own)
		}
	}
	return nil
}

var defaultUCX = sync.OnceValues(ucx.DefaultLibrary)
