package ops

// Install is the build of a back end's libraries that a process is to use. If the user has named it, the
// libraries of c.load and the programs of proc.run get it too, and code that uses another copy does not pass.
type Install struct {
	// Folder is the absolute path of the folder that holds the libraries, or "" if the user has named no install.
	Folder string
	// Libraries lists the names by which code is linked to them, such as libx.so.1. The main library is first.
	Libraries []string
	// Mark, if set, is a whole C string that every build of the libraries holds, and no code that only calls them.
	// It reveals a copy that is linked statically, or has been renamed.
	Mark string
	// Symbol, if set, names a variable that a shared library defines only if it has a copy linked in.
	Symbol string
	// Load, if set, loads the install as the back end's ops do. It runs before the user's library is loaded.
	Load func() error
	// Default, if set, gives the path of the main library that the ops take when no install is named.
	Default func() (string, error)

	// Backend is the back end that declares the install. [Call.Installs] sets it.
	Backend *Backend
	// NoteProgram records that a program has loaded the named install, for the case's `libraries`.
	// [Call.Installs] sets it. It may be called after the handler has returned, on the handlers' thread.
	NoteProgram func()
}

// Named reports whether the user has named the install.
func (in Install) Named() bool { return in.Folder != "" }

// Installs gives the install of each back end that declares one, for a process with these settings.
func (all Backends) Installs(s Settings) []Install {
	var installs []Install
	for _, b := range all {
		if b.Install == nil {
			continue
		}
		install := b.Install(s)
		install.Backend = b
		installs = append(installs, install)
	}
	return installs
}
