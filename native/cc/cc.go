// Package cc builds C or C++ source into a shared library, with the system's compiler.
package cc

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"scenariorunner/native/scratch"
)

// Compiler is a command that takes gcc's options.
type Compiler []string

var versionNumber = regexp.MustCompile(` (\d+\.\d+\.\d+)\S*( |$)`)

// Version gives a number such as "12.2.0", and the line in which the compiler says it.
// A compiler that does not tell its version may still build, so that is no error.
func (c Compiler) Version() (number, banner string) {
	arguments := append(slices.Clone(c[1:]), "--version")
	said, _ := exec.Command(c[0], arguments...).Output()
	banner, _, _ = strings.Cut(string(said), "\n")
	if found := versionNumber.FindStringSubmatch(banner); found != nil {
		number = found[1]
	}
	return number, banner
}

// Source is all that a build reads besides the system's own files.
type Source struct {
	// Main is the key in Files of the file to compile.
	Main string
	// Language is that of Main, whatever its name ends in.
	Language Language
	// Files holds texts by their paths, which may be absolute or start with "..".
	Files map[string]string
	// Folders are searched for headers. They are relative, as the paths of Files are.
	Folders []string
	// Options follow the default options, and so override them.
	Options []string
}

// Build is the compiler's answer.
type Build struct {
	// Image is the library, or nil if the compiler refused.
	Image []byte
	Log   string
}

// Compile builds a source in a temporary folder. A source that does not build is no error.
func (c Compiler) Compile(ctx context.Context, s Source) (Build, error) {
	root, err := scratch.Folder("runner-cc-")
	if err != nil {
		return Build{}, err
	}
	built, err := c.compileIn(ctx, root, s)
	removeErr := scratch.Remove(root)
	return built, cmp.Or(err, removeErr)
}

func (c Compiler) compileIn(ctx context.Context, root string, s Source) (Build, error) {
	files := newMirror(root, s)
	if err := files.write(s); err != nil {
		return Build{}, err
	}
	imagePath := filepath.Join(root, "library.so")
	// An AddressSanitizer that is preloaded for the user's code would fail the compiler for its own leaks.
	env := append(os.Environ(), "LC_ALL=C", "TMPDIR="+root, "ASAN_OPTIONS=detect_leaks=0")
	log, succeeded, err := run(ctx, c.command(s, files, imagePath), env, files.folder)

	// The log names the user's files by their own paths.
	log = strings.NewReplacer(files.folder+"/", "", files.absolute, "", root+"/", "").Replace(log)
	if err != nil || !succeeded {
		return Build{Log: log}, err
	}
	image, err := os.ReadFile(imagePath)
	if err != nil {
		return Build{Log: log + "\nthe compiler wrote no library"}, nil
	}
	return Build{Image: image, Log: log}, nil
}

// command gives the command that builds the copy of a source into a library at imagePath.
func (c Compiler) command(s Source, files mirror, imagePath string) []string {
	command := slices.Concat(c, defaultOptions)
	// The line tables name the user's files by their own paths.
	command = append(command, "-fdebug-prefix-map="+files.folder+"=.", "-fdebug-prefix-map="+files.absolute+"=")
	command = append(command, "-o", imagePath)
	for _, folder := range s.Folders {
		command = append(command, "-I"+files.operand(folder))
	}
	command = append(command, s.Language.operand(files.operand(s.Main))...)
	// Files among the options go by their names, but a C++ compiler would take a .c file for C++.
	for i, option := range s.Options {
		isIncluded := i > 0 && s.Options[i-1] == "-include"
		if s.Language == CXX && filepath.Ext(option) == ".c" && option[0] != '-' && !isIncluded {
			command = append(command, C.operand(option)...)
		} else {
			command = append(command, option)
		}
	}
	command = append(command, "-lm", "-ldl")
	return withDebugInformation(command)
}
