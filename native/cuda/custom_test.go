//go:build cuda

package cuda

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

// echo is a user's kernel that writes its parameters to the primary pool.
func echo(parameters int) []byte {
	var names, body []string
	for i := range parameters {
		names = append(names, fmt.Sprintf(".param .u64 p%d", i))
		body = append(body, fmt.Sprintf("ld.param.u64 v, [p%d]; st.u64 [pool+%d], v;", i, 8*i))
	}
	return fmt.Appendf(nil, ".version 8.0\n.target sm_75\n.address_size 64\n"+
		".visible .entry echo(%s) {\n.reg .u64 pool, v;\nld.param.u64 pool, [p0];\n%s\nret;\n}\n",
		strings.Join(names, ", "), strings.Join(body, "\n"))
}

func echoCompaction(pool device.Span) device.Compaction {
	return device.Compaction{
		Addressing: device.Addressing{Pools: []device.Span{pool, {Address: 1 << 40}}, TokensPerBlock: 8},
		Layers:     1,
		Table:      device.Span{Address: 20},
		Indices:    device.Span{Address: 30},
		Offsets:    device.Span{Address: 40},
		Batch:      1,
		Heads:      5,
		Planes:     2,
		RowBytes:   7,
		MaxBlocks:  9,
		Kept:       []int32{0},
		Kernel: device.Kernel{
			Kind:   device.Custom,
			Image:  echo(11),
			Entry:  "echo",
			Grid:   [3]int64{1, 1, 1},
			Block:  [3]int64{1, 1, 1},
			Shared: 60 << 10,
		},
	}
}

func TestUserKernel(t *testing.T) {
	g := open(t)
	pool := alloc(t, g, device.Pinned, 88)
	badPTX := strings.Replace(string(echo(11)), "ret;", "retire;", 1)
	halfACubin := "\x7fELF" + strings.Repeat("\x02", 100)
	for name, c := range map[string]struct {
		change func(*device.Kernel)
		says   string
	}{
		"bad PTX":        {func(k *device.Kernel) { k.Image = []byte(badPTX) }, "retire"},
		"no PTX":         {func(k *device.Kernel) { k.Image = []byte("hello") }, "load the kernel's file"},
		"empty":          {func(k *device.Kernel) { k.Image = nil }, "empty"},
		"half a cubin":   {func(k *device.Kernel) { k.Image = []byte(halfACubin) }, "cut short"},
		"another entry":  {func(k *device.Kernel) { k.Entry = "ohce" }, "ohce"},
		"ten parameters": {func(k *device.Kernel) { k.Image = echo(10) }, "eleven"},
		"an empty grid":  {func(k *device.Kernel) { k.Grid[1] = 0 }, "grid [1 0 1]"},
		"a huge block":   {func(k *device.Kernel) { k.Block[0] = 2048 }, "block [2048 1 1]"},
		"huge shared":    {func(k *device.Kernel) { k.Shared = 1 << 20 }, "1048576 bytes"},
	} {
		bad := echoCompaction(pool)
		c.change(&bad.Kernel)
		_, err := g.Compact(bad, device.Warm)
		wantClass(t, name, err, device.Invalid)
		if !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%s: %q does not say %q", name, err, c.says)
		}
	}

	elapsed, err := g.Compact(echoCompaction(pool), device.Warm)
	must(t, err)
	got := make([]uint64, 11)
	_, err = binary.Decode(host.Bytes(pool), binary.LittleEndian, got)
	must(t, err)
	want := []uint64{pool.Address, 1 << 40, 20, 30, 40, 1, 5, 2, 7, 8, 9}
	if !slices.Equal(got, want) || elapsed <= 0 {
		t.Errorf("the kernel took %v and got %v, want %v", elapsed, got, want)
	}
}

func TestAnOldGPURefusesNewFeatures(t *testing.T) {
	g := open(t)
	defer func(capability int) { g.capability = capability }(g.capability)
	g.capability = 80

	inClusters := echoCompaction(alloc(t, g, device.Pinned, 88))
	inClusters.Kernel.Cluster = [3]int64{1, 1, 1}
	_, err := g.Compact(inClusters, device.Warm)
	wantClass(t, "a cluster", err, device.Unsupported)
	_, err = g.EncodeTensorMap(device.TensorMap{})
	wantClass(t, "a tensor map", err, device.Unsupported)
	_, err = g.Load([]byte(strings.Replace(string(echo(1)), "sm_75", "sm_90", 1)))
	wantClass(t, "PTX for sm_90", err, device.Unsupported)
}

func TestFaultsStick(t *testing.T) {
	// A fault ruins the context, so it gets a process of its own.
	const inChild = "CUDA_TEST_FAULT"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestFaultsStick$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	g := open(t)
	s := alloc(t, g, device.Global, 256)
	_, err := g.Compact(echoCompaction(device.Span{}), device.Warm)
	wantClass(t, "a store to address 0", err, device.Fault)
	wantClass(t, "a later fill", g.Fill(s, device.Pattern{}), device.Fault)
}
