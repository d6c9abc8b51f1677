package c

import (
	"os"
	"path/filepath"
	"slices"

	"scenariorunner/native/dl"
	"scenariorunner/native/redirect"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/install"
)

// The loader binds all code that needs a library of some name to the first such library that it has loaded,
// whatever RPATH or RUNPATH say. So the user's library gets a named install if that is loaded before it.

// supplyInstalls loads each named install that a library may use. It refuses a library that has a copy of its own.
func supplyInstalls(linked *linkage) error {
	for i, named := range linked.installs {
		if err := refuseBuiltInCopy(named, linked.files); err != nil {
			return err
		}
		used := librariesUsed(named, linked)
		if len(used) == 0 {
			continue
		}
		if err := named.Load(used...); err != nil {
			return err
		}
		// One install may bring its own copy of another, as NIXL's wheel does of UCX.
		others := slices.Concat(linked.installs[:i], linked.installs[i+1:])
		if err := refuseStrays(others, dl.Loaded()); err != nil {
			return err
		}
	}
	return nil
}

// refuseBuiltInCopy gives an error if a file has the install's code linked into it.
func refuseBuiltInCopy(named install.Named, files []linkedFile) error {
	for _, file := range files {
		if slices.Contains(named.Libraries, file.name) {
			continue
		}
		hasSymbol := named.Symbol != "" && file.exports.Defines(named.Symbol)
		hasMark := named.Mark != "" && file.exports.Mentions(named.Mark)
		if hasSymbol || hasMark {
			return ops.Mistakef("", "%s has a %s of its own, and would not use %s (link it to %s)",
				file.name, named.Title, named.Folder, named.Libraries[0])
		}
	}
	return nil
}

// librariesUsed lists the install's libraries that the files are linked to, or may open by name.
func librariesUsed(named install.Named, linked *linkage) []string {
	var used []string
	for _, library := range named.Libraries {
		uses := func(file linkedFile) bool {
			if file.name == library || slices.Contains(file.exports.Needs(), library) {
				return true
			}
			return file.exports.Imports("dlopen") && file.exports.Mentions(redirect.Stem(library)+".so")
		}
		if slices.ContainsFunc(linked.files, uses) {
			used = append(used, library)
		}
	}
	return used
}

// watchInstalls runs the user's code, and fails if that loads another copy of a named install.
func watchInstalls(installs []install.Named, run func() error) error {
	if len(installs) == 0 {
		return run()
	}
	before := dl.Loaded()
	if err := run(); err != nil {
		return err
	}
	added := slices.DeleteFunc(dl.Loaded(), func(path string) bool { return slices.Contains(before, path) })
	return refuseStrays(installs, added)
}

// refuseStrays gives an error if one of the loaded files is another copy of an install.
func refuseStrays(installs []install.Named, loaded []string) error {
	for _, named := range installs {
		for _, path := range loaded {
			if !filepath.IsAbs(path) {
				continue // The program itself has no path here.
			}
			if named.StrayAt(path) != nil {
				return ops.Mistakef("", "the library has loaded another %s than the case's %s: %s",
					named.Title, named.Folder, path)
			}
		}
	}
	return nil
}

// keepDefaultsApart serves the back ends with no named install, for which a library keeps the copy that it is
// linked to. The copy of the ops must then neither stand in for that in a later case, nor be mixed with it now.
func keepDefaultsApart(c ops.Call) error {
	for _, declared := range c.Installs() {
		loaded := declared.Backend.Loaded
		if declared.Named() || loaded == nil || loaded() == "" {
			continue
		}
		c.ServeNoLaterCase()
		if err := refuseMixedCopies(declared); err != nil {
			return err
		}
	}
	return nil
}

// refuseMixedCopies gives an error if the user's libraries have loaded another copy than the ops would take.
func refuseMixedCopies(declared ops.Install) error {
	if declared.Default == nil {
		return nil
	}
	for _, file := range userFiles {
		if !slices.Contains(declared.Libraries, file.name) {
			continue
		}
		wanted, err := declared.Default()
		if err != nil {
			return err
		}
		if !inOneFolder(file.path, wanted) {
			return ops.Mistakef("", "a library has loaded %s, and %s's ops need %s (choose one install%s)",
				file.path, declared.Backend.DisplayName(), wanted, withInstallFlag(declared.Backend))
		}
	}
	return nil
}

// withInstallFlag names the flag of a back end's installs, to end a sentence, or gives "".
func withInstallFlag(backend *ops.Backend) string {
	flags := ops.Backends{backend}.InstallFlags()
	if len(flags) == 0 {
		return ""
	}
	return " with --" + flags[0].Name
}

func inOneFolder(a, b string) bool {
	folderA, _ := os.Stat(filepath.Dir(a))
	folderB, _ := os.Stat(filepath.Dir(b))
	return os.SameFile(folderA, folderB)
}
