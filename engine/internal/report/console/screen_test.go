package console

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// openTerminal gives a real terminal, 26 columns wide, and a function that reads what it shows up to a text.
func openTerminal(t *testing.T) (terminal *os.File, readTo func(text string) string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	must(err)
	master := os.NewFile(uintptr(fd), "ptmx")
	must(master.SetDeadline(time.Now().Add(time.Minute)))
	must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 26}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	must(err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	t.Cleanup(func() {
		must(terminal.Close())
		must(master.Close())
	})
	shown := bufio.NewReader(master)
	return terminal, func(text string) string {
		var got []byte
		for !strings.HasSuffix(string(got), text) {
			b, err := shown.ReadByte()
			if err != nil {
				t.Fatalf("waiting for %q after %q: %v", text, got, err)
			}
			got = append(got, b)
		}
		return string(got)
	}
}

func TestATerminalHasALiveLineThatFitsAndGoesAway(t *testing.T) {
	for noColour, badge := range map[string]string{"": "\x1b[32mpass  \x1b[0ma", "1": "pass  a"} {
		t.Setenv("TERM", "xterm")
		t.Setenv("NO_COLOR", noColour)
		terminal, readTo := openTerminal(t)
		run := reporttest.Run(reporttest.Case("a", results.Pass))
		c := New(terminal, Options{Total: 2})
		c.Done()
		readTo("[==========          ] 1/")
		c.Case(run.Cases[0])
		c.Finish(run)
		got := readTo("seed 7")
		last := got[strings.LastIndex(got, eraseLine):]
		erasedFirst := strings.Contains(got, eraseLine+badge)
		tooWide := strings.Contains(got, "1/2")
		staysAtEnd := strings.Contains(last, "==")
		if !erasedFirst || tooWide || staysAtEnd {
			t.Errorf("with NO_COLOR=%s it shows %q", noColour, got)
		}
		if noColour != "" && strings.Contains(got, "\x1b[0m") {
			t.Errorf("it has colour: %q", got)
		}
	}
}
