package emulated_test

import (
	"encoding/binary"
	"errors"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/device/devicetest"
	"scenariorunner/native/emulated"
	"scenariorunner/native/host"
)

func TestCompactionConforms(t *testing.T) {
	devicetest.Compaction(t, emulated.Open(), 100)
}

func TestTransferConforms(t *testing.T) { devicetest.Transfer(t, emulated.Open(), 100) }

func TestCompactionRefusals(t *testing.T) {
	for name, test := range map[string]struct {
		entry, index uint32
		kernel       device.KernelKind
		want         device.Class
	}{
		"a user's kernel":          {kernel: device.Custom, want: device.Unsupported},
		"an index past the table":  {index: 2, want: device.Fault},
		"a block past its pool":    {entry: 1, want: device.Fault},
		"a block of an empty pool": {entry: device.SecondaryBit, want: device.Fault},
	} {
		t.Run(name, func(t *testing.T) {
			d := emulated.Open()
			words := func(values ...uint32) device.Span {
				s, err := d.Alloc(device.Global, int64(4*len(values)))
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = d.Free(s) })
				if _, err := binary.Encode(host.Bytes(s), binary.NativeEndian, values); err != nil {
					t.Fatal(err)
				}
				return s
			}
			_, err := d.Compact(device.Compaction{
				Addressing: device.Addressing{
					Pools:          []device.Span{words(10, 11)},
					Strides:        device.Strides{Block: 8, Head: 8, Token: 4},
					TokensPerBlock: 2,
				},
				Layers:     1,
				Table:      words(test.entry),
				Indices:    words(test.index),
				Offsets:    words(0, 1),
				Batch:      1,
				Heads:      1,
				Planes:     1,
				RowBytes:   4,
				MaxBlocks:  1,
				Kept:       []int32{1},
				Increasing: true,
				Kernel:     device.Kernel{Kind: test.kernel},
			}, device.Warm)
			if got, ok := errors.AsType[*device.Error](err); !ok || got.Class != test.want {
				t.Errorf("got %v, want class %d", err, test.want)
			}
		})
	}
}

func TestNothingKeptTakesNoMemory(t *testing.T) {
	d := emulated.Open()
	offsets, err := d.Alloc(device.Global, 8)
	if err != nil {
		t.Fatal(err)
	}
	clear(host.Bytes(offsets))
	_, err = d.Compact(device.Compaction{
		Offsets:    offsets,
		Batch:      1,
		Heads:      1,
		Planes:     1,
		RowBytes:   1 << 50,
		Addressing: device.Addressing{TokensPerBlock: 1},
		Layers:     1,
		Kept:       []int32{0},
		Increasing: true,
	}, device.Warm)
	if err := errors.Join(err, d.Free(offsets)); err != nil {
		t.Error(err)
	}
}
