// Package gdrtest builds a stand-in for GDRCopy's library, with the same ABI.
// It works on the emulated device only, and aborts the process where the real
// library would corrupt memory.
package gdrtest

import (
	"cmp"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/device"
)

//go:embed testdata/gdrapi.c
var source string

// Variant is a release of the library, or a machine that it runs on.
type Variant string

// The variants. Each pins at most [BAR1] bytes at a time.
const (
	// Current is 2.5 over a kernel module of 2.4.
	Current Variant = "CURRENT"
	// Unrounded is 2.4.1, whose kernel module leaves a pin's length short of a whole page.
	Unrounded Variant = "UNROUNDED"
	// StrictLength is Unrounded over NVIDIA's open driver 555, which refuses such a length.
	StrictLength Variant = "STRICT_LENGTH"
	// Old is 2.3, which has neither gdr_get_info_v2 nor gdr_get_attribute. Its kernel
	// module is as Unrounded's, and gives the handle of a pin under 4 KiB to the next pin too.
	Old Variant = "OLD"
	// DMABuf is 2.6 without a kernel module. Its pages have 4 KiB, and a failed pin gives a CUresult.
	DMABuf Variant = "DMA_BUF"
	// Coherent maps cached, as on Grace Hopper.
	Coherent Variant = "COHERENT"
	// BlueField maps neither cached nor write-combining, as on BlueField-3.
	BlueField Variant = "BLUEFIELD"
	// NoRDMA opens and refuses every pin, as on a GPU without GPUDirect RDMA.
	NoRDMA Variant = "NO_RDMA"
	// DMABufNoRDMA is that GPU in dma-buf mode.
	DMABufNoRDMA = DMABuf + "+" + NoRDMA
	// Closed fails to open.
	Closed Variant = "CLOSED"
	// Detached is buggy: its mappings are not the device's memory.
	Detached Variant = "DETACHED"
	// Repeating is buggy: it writes the first 256 bytes over and over.
	Repeating Variant = "REPEATING"
	// Untyped is buggy: its mappings are of no type.
	Untyped Variant = "UNTYPED"
)

// Working lists the variants on which every scenario must pass.
var Working = []Variant{Current, Unrounded, StrictLength, Old, DMABuf, Coherent, BlueField}

// BAR1 is the size of the stand-in's window on the device.
const BAR1 = 32 << 20

// Library compiles a variant, and gives the path of the shared library.
func Library(t testing.TB, v Variant) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "libgdrapi.so.2")
	args := strings.Fields(cmp.Or(os.Getenv("CC"), "cc"))
	args = append(args, "-shared", "-fPIC", "-Wall", "-o", path, "-xc", "-")
	for macro := range strings.SplitSeq(string(v), "+") {
		args = append(args, "-D"+macro)
	}
	compiler := exec.Command(args[0], args[1:]...)
	compiler.Stdin = strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("compile the stand-in for GDRCopy: %v\n%s", err, output)
	}
	return path
}

// AsGPU makes an emulated device pass for a GPU, so that the emulation of
// GDRCopy keeps a shadow.
func AsGPU(dev device.Device) device.Device { return gpu{dev} }

type gpu struct{ device.Device }

func (gpu) Emulated() bool { return false }
