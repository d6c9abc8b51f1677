// Package install gives the user's own code the installs that were named for its process, of any back end.
// Code that uses another copy is a mistake, which no `error` or `xfail` accepts, since its result says
// nothing of the install.
package install

import (
	"errors"
	"os"
	"path/filepath"

	"scenariorunner/native/dl"
	"scenariorunner/native/redirect"
	"scenariorunner/ops"
)

// Named is an install that the user has named.
type Named struct {
	redirect.Install
	// Symbol is as in [ops.Install].
	Symbol string
	load   func() error
}

// AllNamed lists the installs that the user has named for the process of a call.
func AllNamed(c ops.Call) []Named {
	var named []Named
	for _, declared := range c.Installs() {
		if !declared.Named() {
			continue
		}
		files := redirect.Install{
			Title:     declared.Backend.DisplayName(),
			Folder:    declared.Folder,
			Libraries: declared.Libraries,
			Mark:      declared.Mark,
			Loaded:    declared.NoteProgram,
		}
		named = append(named, Named{Install: files, Symbol: declared.Symbol, load: declared.Load})
	}
	return named
}

// Load loads the install into this process, with these of its libraries.
// The loader then binds all code that needs their names to them, whatever RPATH or RUNPATH say.
func (n Named) Load(libraries ...string) error {
	if n.load != nil {
		if err := n.load(); err != nil {
			return err
		}
	}
	for _, library := range libraries {
		path := filepath.Join(n.Folder, library)
		if _, err := os.Stat(path); err != nil {
			continue // Not every version has every library. A copy from elsewhere counts as a stray.
		}
		if _, err := dl.Open(path); err != nil {
			return err
		}
	}
	return nil
}

// Redirect readies the installs for a program and its descendants. It gives nil if there are none.
func Redirect(installs []Named) (*redirect.Session, error) {
	if len(installs) == 0 {
		return nil, nil
	}
	var files []redirect.Install
	for _, named := range installs {
		files = append(files, named.Install)
	}
	session, err := redirect.Start(files)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, ops.Lackingf("%v", err)
	}
	return session, err
}

// CheckPrograms gives an error if a program under the session has used another copy of an install.
// The message calls the program by subject, and the title by shortSubject. A nil session has no programs.
func CheckPrograms(session *redirect.Session, subject, shortSubject string) error {
	if session == nil {
		return nil
	}
	stray, err := session.Stray()
	if stray == nil {
		return err
	}
	remedy := "load it by its name, and not by a path"
	if stray.BuiltIn {
		remedy = "link it to " + stray.Install.Libraries[0]
	}
	failure := ops.Mistakef("", "%s has used the %s in %s, and not the case's in %s (%s)",
		subject, stray.Install.Title, stray.Path, stray.Install.Folder, remedy)
	failure.Title = shortSubject + " has its own " + stray.Install.Title
	return failure
}
