package kv_test

import (
	"encoding/binary"
	"slices"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops/optest"
)

// kernelBug runs a compaction wrongly, by way of the right kernel.
type kernelBug func(c device.Compaction, kernel func(device.Compaction))

var kernelBugs = map[string]kernelBug{
	"ignores the table": func(c device.Compaction, kernel func(device.Compaction)) {
		rewrite(c.Table, func(i int, _ uint32) uint32 { return uint32(i) })
		kernel(c)
	},
	"ignores the secondary bit": func(c device.Compaction, kernel func(device.Compaction)) {
		c.Pools = []device.Span{c.Pools[0], c.Pools[0]}
		kernel(c)
	},
	"corrupts the tail": func(c device.Compaction, kernel func(device.Compaction)) {
		kernel(c)
		if slot := int64(c.Kept[0]); slot < c.TokensPerBlock {
			clear(earlyRow(c, slot))
		}
	},
	"copies a neighbouring row": func(c device.Compaction, kernel func(device.Compaction)) {
		rewrite(c.Indices, func(_ int, token uint32) uint32 { return max(token, 1) - 1 })
		c.Increasing = false
		kernel(c)
	},
	"writes NaN": func(c device.Compaction, kernel func(device.Compaction)) {
		kernel(c)
		copy(earlyRow(c, 0), []byte{0xff, 0xff})
	},
	"uses one head's list for all": func(c device.Compaction, kernel func(device.Compaction)) {
		lists := host.Bytes(c.Indices)
		size := len(lists) / int(c.Heads)
		for i := 0; i < len(lists); i += size {
			copy(lists[i:], lists[:size])
		}
		kernel(c)
	},
	"uses one layer's lists for all": func(c device.Compaction, kernel func(device.Compaction)) {
		lists := host.Bytes(c.Indices)
		// Each layer has two sequences.
		size := 4 * int(c.Kept[0]+c.Kept[1])
		for head := range slices.Chunk(lists, len(lists)/int(c.Heads)) {
			for layer := range slices.Chunk(head, size) {
				copy(layer, head)
			}
		}
		kernel(c)
	},
	"has 32-bit offsets": func(c device.Compaction, kernel func(device.Compaction)) {
		size := uint32(c.Heads * c.TokensPerBlock * c.RowBytes)
		rewrite(c.Table, func(_ int, e uint32) uint32 {
			wrappedOffset := (e &^ device.SecondaryBit) * size
			return e&device.SecondaryBit | wrappedOffset/size
		})
		kernel(c)
	},
	"takes every list for sorted": func(c device.Compaction, kernel func(device.Compaction)) {
		c.Increasing = true
		kernel(c)
	},
	"writes past the pool": func(c device.Compaction, kernel func(device.Compaction)) {
		kernel(c)
		clear(host.Bytes(c.Pools[0].Slice(c.Pools[0].Size, c.RowBytes)))
	},
}

// oldGPU refuses the pipelined kernel, as a GPU below compute capability 8.0 does.
type oldGPU struct{ device.Device }

func (oldGPU) CompactPipelined(device.Compaction, device.Start) (time.Duration, error) {
	return 0, device.Errorf(device.Unsupported, "the pipelined kernel needs a newer GPU")
}

// rewrite changes each 32-bit word of a span.
func rewrite(words device.Span, change func(i int, old uint32) uint32) {
	data := host.Bytes(words)
	for i := range len(data) / 4 {
		binary.LittleEndian.PutUint32(data[4*i:], change(i, binary.LittleEndian.Uint32(data[4*i:])))
	}
}

// earlyRow is a key of the first head, in the first block of the first sequence.
func earlyRow(c device.Compaction, slot int64) []byte {
	block := c.Strides.OfEntry(binary.LittleEndian.Uint32(host.Bytes(c.Table)))
	return bytesAt(&c.Addressing, block+device.Place(slot)*c.Strides.Token, c.RowBytes)
}

func bytesAt(a *device.Addressing, place device.Place, size int64) []byte {
	return host.Bytes(device.Span{Address: a.Address(place), Size: size})
}

type buggyDevice struct {
	device.Device
	bug kernelBug
}

func (d buggyDevice) Compact(c device.Compaction, start device.Start) (took time.Duration, err error) {
	d.bug(c, func(c device.Compaction) { took, err = d.Device.Compact(c, start) })
	return took, err
}

func bugs() optest.Bugs {
	all := optest.Bugs{}
	for name, bug := range kernelBugs {
		all[name] = optest.WrapDevice(func(d device.Device) device.Device { return buggyDevice{d, bug} })
	}
	for name, bug := range transferBugs {
		all[name] = optest.WrapDevice(func(d device.Device) device.Device { return buggyMover{d, bug} })
	}
	all["is too old to pipeline"] = optest.WrapDevice(func(d device.Device) device.Device { return oldGPU{d} })
	return all
}
