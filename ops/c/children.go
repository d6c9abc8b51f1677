package c

import (
	"scenariorunner/native/redirect"
	"scenariorunner/ops/kit/install"
)

// children gives the named installs to the programs that the user's C starts.
var children childRedirection

// childRedirection lasts from the first code that may start a program until the case holds no library.
type childRedirection struct {
	// session is nil while no program is redirected.
	session *redirect.Session
	undo    func()
	// reported says that check has given the session's failure.
	reported bool
}

// begin does nothing if the redirection has begun, or if no install is named.
func (r *childRedirection) begin(installs []install.Named) error {
	if r.session != nil {
		return nil
	}
	session, err := install.Redirect(installs)
	if session == nil {
		return err
	}
	*r = childRedirection{session: session, undo: session.Inherit()}
	return nil
}

// check gives an error, once, if a program has used another copy of a named install.
func (r *childRedirection) check() error {
	if r.reported {
		return nil
	}
	const subject = "a program that a library started"
	err := install.CheckPrograms(r.session, subject, subject)
	r.reported = err != nil
	return err
}

// endIfIdle ends the redirection unless the case still holds a library, and checks the programs a last time.
func (r *childRedirection) endIfIdle() error {
	if r.session == nil || len(heldLibraries) > 0 {
		return nil
	}
	err := r.check()
	r.undo()
	r.session.Close()
	*r = childRedirection{}
	return err
}
