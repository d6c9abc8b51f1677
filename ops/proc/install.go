package proc

import (
	"errors"
	"path/filepath"

	"scenariorunner/native/redirect"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// namedInstalls lists the installs that the user has chosen for a process.
func namedInstalls(s ops.Settings) []redirect.Install {
	if install, named := ucx.NamedInstall(s.Flag("ucx")); named {
		return []redirect.Install{install}
	}
	return nil
}

// startRedirection readies the named installs for one program. It gives nil if there are none.
func startRedirection(s ops.Settings) (*redirect.Session, error) {
	installs := namedInstalls(s)
	if len(installs) == 0 {
		return nil, nil
	}
	session, err := redirect.Start(installs)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, ops.Lackingf("%v", err)
	}
	return session, err
}

// wrongInstall gives an error if the program or a descendant has used another copy of a named install.
// That is a mistake, which no `error` or `xfail` accepts, since the result says nothing of the install.
func (p *program) wrongInstall() error {
	if p.redirection == nil {
		return nil
	}
	stray, err := p.redirection.Stray()
	if stray == nil {
		return err
	}
	remedy := "load it by its name, and not by a path"
	if stray.BuiltIn {
		remedy = "link it to " + stray.Install.Libraries[0]
	}
	failure := ops.Mistakef("", "the program %s has used the %s in %s, and not the case's in %s (%s)",
		p.name, stray.Install.Title, stray.Path, stray.Install.Folder, remedy)
	failure.Title = "the program " + filepath.Base(p.name) + " has its own " + stray.Install.Title
	return failure
}

func (p *program) endRedirection() {
	if p.redirection != nil {
		p.redirection.Close()
	}
}
