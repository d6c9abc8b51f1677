package gdr

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/native/gdr/gdrtest"
)

func TestProbeGivesVersions(t *testing.T) {
	for variant, want := range map[gdrtest.Variant]Info{
		gdrtest.Current: {Library: "2.5", Driver: "2.4"},
		gdrtest.Old:     {Library: "2.3", Driver: "2.2"},
		gdrtest.DMABuf:  {Library: "2.6", Driver: "dma-buf"},
	} {
		if got, err := Probe(gdrtest.Library(t, variant)); got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", variant, got, err, want)
		}
	}
}

func TestFailedOpenNamesItsCause(t *testing.T) {
	closed := gdrtest.Library(t, gdrtest.Closed)
	absent := filepath.Join(t.TempDir(), "absent")
	present := filepath.Join(t.TempDir(), "present")
	if err := os.WriteFile(present, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ library, node, want string }{
		{absent, present, "no GDRCopy library: " + absent},
		{present, present, "name a working GDRCopy library"},
		{"libm.so.6", present, "has no symbol gdr_open"},
		{closed, absent, "no " + absent + " for GDRCopy 2.5 (load the gdrdrv kernel module"},
		{closed, present, "does not work with the kernel module"},
	} {
		if _, err := connect(c.library, c.node); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}

	// Root may open any file, so these come as errors.
	for errno, want := range map[syscall.Errno]string{
		syscall.EACCES: "no permission to open /dev/gdrdrv",
		syscall.EPERM:  "no permission to open /dev/gdrdrv",
		syscall.ENXIO:  "load the gdrdrv kernel module",
	} {
		err := explainOpen(Version{2, 5}, driverNode, &fs.PathError{Op: "open", Path: driverNode, Err: errno})
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
