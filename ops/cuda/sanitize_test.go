package cuda

import "testing"

func TestAFindingsTitleHasItsKindAndItsKernel(t *testing.T) {
	for _, c := range []struct{ report, want string }{{
		"Invalid __global__ read of size 4 bytes\n    at k(int *, int *)+0x60 in a.yaml:4\n" +
			"    by thread (63,0,0) in block (0,0,0)\n" +
			"    Access to 0x7f4212a00100 is out of bounds\n" +
			"    and is 1 bytes after the nearest allocation at 0x7f4212a00000 of size 256 bytes",
		"tool: Invalid __global__ read in k(int *, int *)",
	}, {
		"Error: Race reported between Write access at smooth+0x60 in a.cu:4\n" +
			"    and Read access at smooth+0x80 in a.cu:4 [4 hazards]",
		"tool: Race reported between Write access in smooth",
	}, {
		"Host API memory access error at host access to 0x7f484ca00100 of size 256 bytes",
		"tool: Host API memory access error",
	}, {
		// The rest are as CUDA 12.2 prints them.
		"Invalid __global__ write of size 4 bytes\n    at 0x160 in /src/a.cu:6:ns::k(int *)\n    by thread (0,0,0)",
		"tool: Invalid __global__ write in ns::k(int *)",
	}, {
		"Uninitialized __global__ memory read of size 4 bytes\n    at 0x70 in initcheck\n    by thread (0,0,0)",
		"tool: Uninitialized __global__ memory read in initcheck",
	}, {
		"ERROR: Race reported between Write access at 0x460 in a.cu:9:smooth\n" +
			"    and Read access at 0x7a0 in a.cu:14:smooth [508 hazards]",
		"tool: Race reported between Write access in smooth",
	}} {
		if got := finding("tool", []string{c.report}).Title; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
