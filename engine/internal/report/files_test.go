package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, paths Paths, run *results.Run) {
	t.Helper()
	files, err := Open(paths, io.Discard, anywhere)
	must(t, err)
	must(t, files.Write(run))
}

func content(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func expectEntries(t *testing.T, pattern string, want ...string) {
	t.Helper()
	if got, _ := filepath.Glob(pattern); !slices.Equal(got, want) {
		t.Errorf("%s is %q, not %q", pattern, got, want)
	}
}

func TestOpenMakesFoldersAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	files, err := Open(Paths{JSON: "a/b/r.json", JUnit: "a/b/" + strings.Repeat("n", 255)}, io.Discard, anywhere)
	must(t, err)
	expectEntries(t, "a/*", "a/b")
	expectEntries(t, "a/b/*")
	must(t, files.Write(reporttest.Mixed()))
	expectEntries(t, "a/b/*", "a/b/"+strings.Repeat("n", 255), "a/b/r.json")
}

func TestOpenRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o600))
	must(t, os.Symlink("absent", "link"))
	must(t, os.Symlink("loop", "loop"))
	must(t, unix.Mkfifo("pipe", 0o600))
	for paths, want := range map[Paths]string{
		{JSON: "."}:                             "--json: cannot write .: it names a folder",
		{JUnit: "new/"}:                         "--junit: cannot write new/: it names a folder",
		{HTML: "file/r.html"}:                   "--html: cannot write file/r.html: not a directory",
		{JSON: "loop"}:                          "too many levels",
		{JSON: "/proc/r.json"}:                  "cannot write /proc/r.json",
		{JSON: "/dev/fd/999"}:                   "cannot write /dev/fd/999",
		{JSON: strings.Repeat("n", 256)}:        "too long",
		{JSON: "x/" + strings.Repeat("n", 256)}: "too long",
		{JSON: "both", HTML: "both/r.html"}:     "is a directory",
		{JSON: "r", HTML: "./r"}:                "--json r and --html ./r would write to one place",
		{JSON: "link", JUnit: "absent"}:         "one place",
		{JSON: "pipe", JUnit: "./pipe"}:         "one place",
		{JSON: "-", JUnit: "-"}:                 "one place",
	} {
		if _, err := Open(paths, io.Discard, anywhere); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", paths, err, want)
		}
	}
}

func TestAFileIsReplacedWholeThroughItsLink(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("real", []byte("old"), 0o600))
	must(t, os.Mkdir("links", 0o700))
	must(t, os.Symlink("../real", "links/r"))
	reader, err := os.Open("real")
	must(t, err)
	write(t, Paths{JSON: "links/r"}, reporttest.Mixed())
	seen, err := io.ReadAll(reader)
	must(t, err)
	must(t, reader.Close())
	info, err := os.Stat("real")
	must(t, err)
	if _, err := results.Read("real"); err != nil || string(seen) != "old" || info.Mode().Perm() != 0o600 {
		t.Errorf("an early reader saw %.20q; the mode is %v; reading gives %v", seen, info.Mode(), err)
	}
}

func TestAWriteThatFailsKeepsTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("r", []byte("old"), 0o600))
	target, err := findTarget("r", nil)
	must(t, err)
	err = target.write(func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return unix.ENOSPC
	})
	if !errors.Is(err, unix.ENOSPC) || content(t, "r") != "old" {
		t.Errorf("got %v", err)
	}
	expectEntries(t, "*", "r")
}

func TestOneFailingReportLosesNoOther(t *testing.T) {
	t.Chdir(t.TempDir())
	files, err := Open(Paths{JSON: "r.json", JUnit: "/dev/full", HTML: "r.html"}, io.Discard, anywhere)
	must(t, err)
	must(t, os.Mkdir("r.json", 0o700))
	err = files.Write(reporttest.Mixed())
	got := fmt.Sprint(err)
	if !strings.Contains(got, "--json: cannot write r.json") || !strings.Contains(got, "/dev/full: no space") {
		t.Errorf("got %v", err)
	}
	expectEntries(t, "*", "r.html", "r.json")
}

func TestPipesAndDescriptorsAreWrittenInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, unix.Mkfifo("pipe", 0o600))
	held, err := os.Create("held")
	must(t, err)
	piped := make(chan []byte)
	go func() {
		text, _ := os.ReadFile("pipe")
		piped <- text
	}()
	write(t, Paths{JSON: "pipe", JUnit: fmt.Sprint("/dev/fd/", held.Fd())}, reporttest.Mixed())
	text, err := io.ReadAll(held)
	must(t, err)
	must(t, held.Close())
	if json := <-piped; !bytes.HasPrefix(json, []byte("{")) || !bytes.HasPrefix(text, []byte("<?xml")) {
		t.Errorf("got %.20q and %.20q", json, text)
	}
	write(t, Paths{JSON: os.DevNull, JUnit: os.DevNull}, reporttest.Mixed())
}

func TestStandardOutputIsKnownByAnyName(t *testing.T) {
	t.Chdir(t.TempDir())
	redirected, err := os.Create("out")
	must(t, err)
	was := os.Stdout
	os.Stdout = redirected
	defer func() {
		os.Stdout = was
		must(t, redirected.Close())
	}()
	descriptor := fmt.Sprint("/dev/fd/", redirected.Fd())
	for path, want := range map[string]bool{"-": true, "out": true, descriptor: true, "other": false} {
		var stdout bytes.Buffer
		files, err := Open(Paths{JSON: path}, &stdout, anywhere)
		must(t, err)
		must(t, files.Write(reporttest.Mixed()))
		if files.TakesStdout() != want || (stdout.Len() > 0) != want {
			t.Errorf("%s: standard output got %d bytes", path, stdout.Len())
		}
	}
}

func TestNoReportInALogHoldsAWorkflowCommand(t *testing.T) {
	for _, paths := range []Paths{{JSON: "-"}, {JUnit: "-"}, {HTML: "-"}} {
		var log bytes.Buffer
		files, err := Open(paths, &log, anywhere)
		must(t, err)
		must(t, files.Write(reporttest.Attack()))
		holdsCommand := regexp.MustCompile(`(?m)^\s*::|##\[`).Match(log.Bytes())
		if holdsCommand || !strings.Contains(log.String(), "error]forged") {
			t.Errorf("%+v holds one", paths)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	run := reporttest.Large(100_000, func(i int) bool { return i%100 == 0 })
	for name, paths := range map[string]Paths{
		"json":  {JSON: os.DevNull},
		"junit": {JUnit: os.DevNull},
		"html":  {HTML: os.DevNull},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				write(b, paths, run)
			}
		})
	}
}

// anywhere is a guard that refuses no path.
func anywhere(string) error { return nil }
