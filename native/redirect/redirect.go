// Package redirect makes a program and its descendants load a named install's
// libraries, whatever they were linked to, and finds those that use another copy.
//
// It puts a small library, the auditor, into LD_AUDIT. The dynamic loader asks the
// auditor before it searches for a library, so not even an RPATH comes first, and
// a program that asks for none of the install's libraries loads none of them.
package redirect

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"scenariorunner/native/scratch"
)

//go:embed auditor/*.so
var auditors embed.FS

// ordersVariable is ORDERS_VARIABLE of auditor/auditor.h.
const ordersVariable = "RUNNER_REDIRECT"

// Session redirects one program and its descendants. It is not safe for concurrent use.
type Session struct {
	installs []Install
	// folder holds the files below, or is "" if they are in memory.
	folder  string
	auditor *os.File
	// record gets the path of each file that is loaded or executed, and a NUL after it.
	record *os.File
	// checked counts the bytes of record that have been looked at.
	checked int64
	// stray is the first other copy that was found.
	stray *Stray
}

// Start readies the auditor. Close the session when the program and its descendants are gone.
func Start(installs []Install) (*Session, error) {
	image, err := auditors.ReadFile("auditor/" + runtime.GOARCH + ".so")
	if err != nil {
		return nil, fmt.Errorf("on %s a program cannot be given an install: %w", runtime.GOARCH, errors.ErrUnsupported)
	}
	s := &Session{installs: installs, folder: folderForCode()}
	if err := s.createFiles(image); err != nil {
		s.Close()
		return nil, fmt.Errorf("write the library that gives a program its install: %w", err)
	}
	return s, nil
}

// createFiles makes the empty record, and the auditor from its image.
func (s *Session) createFiles(image []byte) error {
	var err error
	if s.record, err = s.create("record"); err != nil {
		return err
	}
	if s.auditor, err = s.create("auditor.so"); err != nil {
		return err
	}
	_, err = s.auditor.Write(image)
	return err
}

// folderForCode makes a temporary folder from which LD_AUDIT can load, or gives "". A folder is better
// than memory, whose files a descendant in a user or PID namespace of its own cannot reach.
func folderForCode() string {
	var mount unix.Statfs_t
	err := unix.Statfs(os.TempDir(), &mount)
	// The loader parts LD_AUDIT at colons, and passes over an entry of 255 bytes or more.
	const longestTempDir = 200
	nameSuits := !strings.ContainsAny(os.TempDir(), ":\n$") && len(os.TempDir()) <= longestTempDir
	if err != nil || mount.Flags&unix.ST_NOEXEC != 0 || !nameSuits {
		return ""
	}
	folder, _ := scratch.Folder("runner-redirect-")
	return folder
}

// create makes a file whose Name other processes can open.
func (s *Session) create(name string) (*os.File, error) {
	if s.folder != "" {
		return os.Create(filepath.Join(s.folder, name))
	}
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd)), nil
}

// Environ adds the auditor to a program's variables, of which the last of a name counts.
func (s *Session) Environ(env []string) []string { return append(env, s.variables(env)...) }

// variables gives the entries that put a program under the auditor. They keep the auditors that env names.
func (s *Session) variables(env []string) []string {
	auditors := s.auditor.Name()
	for _, entry := range env {
		if others, found := strings.CutPrefix(entry, "LD_AUDIT="); found && others != "" {
			auditors = s.auditor.Name() + ":" + others
		}
	}
	orders := []string{s.record.Name()}
	for _, install := range s.installs {
		for _, library := range install.Libraries {
			orders = append(orders, filepath.Join(install.Folder, library))
		}
	}
	return []string{"LD_AUDIT=" + auditors, ordersVariable + "=" + strings.Join(orders, "\n")}
}

// Executed tells of the program's own file, which no auditor sees if it is linked statically.
func (s *Session) Executed(path string) {
	if s.stray == nil {
		s.stray = findStray(s.installs, path)
	}
}

// Stray gives the first other copy of an install that has been used so far, or nil.
func (s *Session) Stray() (*Stray, error) {
	if s.stray != nil {
		return s.stray, nil
	}
	const noLimit = 1 << 62
	news, err := io.ReadAll(io.NewSectionReader(s.record, s.checked, noLimit))
	if err != nil {
		return nil, fmt.Errorf("read which libraries the program has loaded: %w", err)
	}
	seen := map[string]bool{}
	for rest := string(news); s.stray == nil; {
		path, after, whole := strings.Cut(rest, "\x00")
		if !whole {
			break // The rest of the entry is still to be written.
		}
		rest = after
		s.checked += int64(len(path) + 1)
		if !seen[path] {
			seen[path] = true
			noteLoad(s.installs, path)
			s.stray = findStray(s.installs, path)
		}
	}
	return s.stray, nil
}

// Close removes the session's files.
func (s *Session) Close() {
	_ = s.record.Close()
	_ = s.auditor.Close()
	if s.folder != "" {
		_ = scratch.Remove(s.folder) // It holds only our own files.
	}
}
