// Package stacktest has a C library that crashes and hangs in many ways, for tests.
package stacktest

// static void call(void *function) { ((void (*)(void))function)(); }
import "C"

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/dl"
)

//go:embed testdata/bugs.c
var source string

// Build compiles the library with the given flags, and gives the path of libbugs.so.
func Build(t testing.TB, flags ...string) string {
	t.Helper()
	folder := t.TempDir()
	file := filepath.Join(folder, "bugs.c")
	library := filepath.Join(folder, "libbugs.so")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	args := slices.Concat(flags, []string{"-w", "-shared", "-fPIC", "-pthread", "-o", library, file})
	if output, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return library
}

// Line gives the number of the line that ends in a comment of that name, or 0.
func Line(name string) int {
	isNamed := func(line string) bool { return strings.HasSuffix(line, "// "+name) }
	return 1 + slices.IndexFunc(strings.Split(source, "\n"), isNamed)
}

// Call loads a library, and calls a function that takes nothing.
func Call(library, function string) error {
	opened, err := dl.Open(library)
	if err != nil {
		return err
	}
	address, err := opened.Symbol(function)
	if err != nil {
		return err
	}
	C.call(address)
	return nil
}
