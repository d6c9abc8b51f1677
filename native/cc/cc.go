// Package cc builds C source into a shared library, with the system's compiler.
package cc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/native/scratch"
	"scenariorunner/native/supervisor"
)

// ErrNotFound means that the machine has no C compiler.
var ErrNotFound = errors.New("it needs a C compiler (install gcc or clang, name one with CC, or load a .so that was built elsewhere)")

// Compiler is a command that takes gcc's options.
type Compiler []string

// Find gives the compiler that $CC names, or else the first of cc, gcc and clang.
func Find() (Compiler, error) {
	if words := strings.Fields(os.Getenv("CC")); len(words) > 0 {
		path, err := exec.LookPath(words[0])
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return nil, fmt.Errorf("CC names %s, which cannot be run: %w", words[0], ErrNotFound)
		}
		return append(Compiler{path}, words[1:]...), nil
	}
	for _, name := range []string{"cc", "gcc", "clang"} {
		if path, err := exec.LookPath(name); err == nil {
			return Compiler{path}, nil
		}
	}
	return nil, ErrNotFound
}

var versionNumber = regexp.MustCompile(` (\d+\.\d+\.\d+)\S*( |$)`)

// Version gives a number such as "12.2.0", and the line in which the compiler says it. One that will not say may still build.
func (c Compiler) Version() (number, banner string) {
	said, _ := exec.Command(c[0], append(slices.Clone(c[1:]), "--version")...).Output()
	banner, _, _ = strings.Cut(string(said), "\n")
	if found := versionNumber.FindStringSubmatch(banner); found != nil {
		number = found[1]
	}
	return number, banner
}

// Source is all that a build reads besides the system's own files.
type Source struct {
	// Main is the one of Files to compile.
	Main string
	// Files holds texts by their paths, which may be absolute or start with "..".
	Files map[string]string
	// Folders are searched for headers. They are relative, as the paths of Files are.
	Folders []string
	// Options come last, so they override ours.
	Options []string
}

// Build is the compiler's answer.
type Build struct {
	// Image is the library, or nil if the compiler refused.
	Image []byte
	Log   string
}

// Compile builds in a temporary folder, where the files have the paths that the log and the line tables should show.
func (c Compiler) Compile(ctx context.Context, s Source) (_ Build, err error) {
	root, err := scratch.Folder("runner-cc-")
	if err != nil {
		return Build{}, err
	}
	defer func() { err = cmp.Or(err, scratch.Remove(root)) }()
	m := newMirror(root, s)
	if err := m.write(s); err != nil {
		return Build{}, err
	}
	image := filepath.Join(root, "library.so")
	command := slices.Concat(c, defaultOptions, []string{"-fdebug-prefix-map=" + m.folder + "=.", "-fdebug-prefix-map=" + m.absolute + "=", "-o", image})
	for _, folder := range s.Folders {
		command = append(command, "-I"+m.operand(folder))
	}
	command = slices.Concat(command, []string{"-x", "c", m.operand(s.Main), "-x", "none"}, s.Options, []string{"-lm", "-ldl"})
	command = withDebugInformation(command)

	// An AddressSanitizer that is preloaded for the user's code would fail the compiler for its own leaks.
	env := append(os.Environ(), "LC_ALL=C", "TMPDIR="+root, "ASAN_OPTIONS=detect_leaks=0")
	log, built, err := run(ctx, command, env, m.folder)
	b := Build{Log: strings.NewReplacer(m.folder+"/", "", m.absolute, "", root+"/", "").Replace(log)}
	if built {
		if b.Image, err = os.ReadFile(image); err != nil {
			return Build{Log: b.Log + "\nthe compiler wrote no library"}, nil
		}
	}
	return b, err
}

// run gives the start of a command's output, and whether it ended well. None of its passes outlives the caller.
func run(ctx context.Context, command, env []string, folder string) (log string, well bool, err error) {
	const mostBytes = 1 << 20
	p, err := supervisor.Start(command, env, folder)
	if err != nil {
		return "", false, fmt.Errorf("start %s: %w", command[0], err)
	}
	said := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(p.Output, mostBytes))
		_, _ = io.Copy(io.Discard, p.Output)
		said <- text
	}()
	ended := make(chan error, 1)
	var signalled bool
	go func() {
		status, err := p.Wait()
		well, signalled = status.WaitStatus == 0, status.Signaled()
		ended <- err
	}()
	select {
	case err = <-ended:
		p.Kill()
	case <-ctx.Done():
		p.Kill()
		err = cmp.Or(ctx.Err(), <-ended)
	}
	if err == nil && signalled {
		err = fmt.Errorf("%s was killed by a signal", command[0])
	}
	log = strings.ToValidUTF8(strings.TrimSpace(string(<-said)), "\uFFFD")
	return log, well && err == nil, cmp.Or(err, p.Output.Close())
}
