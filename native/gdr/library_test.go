package gdr

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/native/gdr/gdrtest"
)

func openEmulated() (device.Device, error) { return emulated.Open(), nil }

func TestProbeGivesVersions(t *testing.T) {
	for variant, want := range map[gdrtest.Variant]Info{
		gdrtest.Current:      {Library: "2.5", Driver: "2.4"},
		gdrtest.StrictLength: {Library: "2.4", Driver: "2.4"},
		gdrtest.Old:          {Library: "2.3", Driver: "2.2"},
		gdrtest.DMABuf:       {Library: "2.6", Driver: "dma-buf"},
	} {
		got, absent, err := Probe(gdrtest.Library(t, variant), openEmulated)
		if got != want || absent != "" || err != nil {
			t.Errorf("%s: got %+v, %q, %v; want %+v", variant, got, absent, err, want)
		}
	}
}

func TestProbeNamesAGPUWithoutRDMA(t *testing.T) {
	openGPU := func() (device.Device, error) { return gdrtest.AsGPU(emulated.Open()), nil }
	const remedy = " (it needs a GPU with GPUDirect RDMA"
	for variant, want := range map[gdrtest.Variant]string{
		gdrtest.NoRDMA:       "GDRCopy 2.5 cannot pin this GPU's memory: invalid argument" + remedy,
		gdrtest.DMABufNoRDMA: "GDRCopy 2.6 cannot pin this GPU's memory: operation not supported" + remedy,
	} {
		_, absent, err := Probe(gdrtest.Library(t, variant), openGPU)
		if !strings.HasPrefix(absent, want) || err != nil {
			t.Errorf("%s: got %q, %v; want %q", variant, absent, err, want)
		}
	}
}

func TestProbeOpensTheDeviceAfterTheLibrary(t *testing.T) {
	broken := errors.New("the GPU is broken")
	openBroken := func() (device.Device, error) { return nil, broken }
	_, absent, err := Probe(gdrtest.Library(t, gdrtest.Closed), openBroken)
	if absent == "" || err != nil {
		t.Errorf("a library that does not open: got %q, %v", absent, err)
	}
	_, absent, err = Probe(gdrtest.Library(t, gdrtest.Current), openBroken)
	if absent != "" || !errors.Is(err, broken) {
		t.Errorf("a library that opens: got %q, %v", absent, err)
	}
}

func TestFullBAR1DoesNotMakeGDRCopyAbsent(t *testing.T) {
	library := gdrtest.Library(t, gdrtest.Current)
	r := rig{dev: emulated.Open()}
	var err error
	r.conn, err = Open(library, r.dev)
	check(t, err)
	r.pin(t, r.pages(t, gdrtest.BAR1))
	if info, absent, err := Probe(library, openEmulated); info.Library != "2.5" || absent != "" || err != nil {
		t.Errorf("got %+v, %q, %v", info, absent, err)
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

	// Root may open any file, so the test makes these errors up.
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
