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
		c.Secondary = c.Primary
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
		clear(host.Bytes(c.Primary.Slice(c.Primary.Size, c.RowBytes)))
	},
}

// packingBug changes what a device is asked to pack or unpack.
type packingBug func(p *device.Packing, unpack bool)

var packingBugs = map[string]packingBug{
	"packs from a block's first head": func(p *device.Packing, _ bool) { p.FirstHead = 0 },
	"packs from the primary pool alone": func(p *device.Packing, unpack bool) {
		if !unpack {
			p.Secondary = p.Primary
		}
	},
	"leaves out the last layer": func(p *device.Packing, _ bool) {
		p.Blocks = p.Blocks[:int64(len(p.Blocks))/p.Layers*(p.Layers-1)]
		p.Layers--
		p.Packed.Size = p.Bytes()
	},
	"unpacks a row too many": func(p *device.Packing, unpack bool) {
		if unpack {
			e := int64(p.Blocks[len(p.Blocks)-1])
			pool := [2]device.Span{p.Primary, p.Secondary}[e/device.SecondaryBit]
			slotPastTheEnd := p.Lengths[len(p.Lengths)-1] % p.TokensPerBlock
			row := (e%device.SecondaryBit*p.BlockHeads+p.FirstHead)*p.TokensPerBlock + slotPastTheEnd
			clear(host.Bytes(pool.Slice(row*p.RowBytes, p.RowBytes)))
		}
	},
	"never writes to pinned memory": func(p *device.Packing, unpack bool) {
		written := p.Packed
		if unpack {
			written = p.Secondary
		}
		if written.Memory == device.Pinned {
			p.Layers = 0
			p.Blocks = nil
			p.Packed.Size = 0
		}
	},
}

// oldGPU refuses the pipelined kernel, as a GPU below compute capability 8.0 does.
type oldGPU struct{ device.Device }

func (oldGPU) CompactPipelined(device.Compaction, device.Start) (time.Duration, error) {
	return 0, device.Errorf(device.Unsupported, "the pipelined kernel needs a newer GPU")
}

type buggyPacker struct {
	device.Device
	bug packingBug
}

func (d buggyPacker) Pack(p device.Packing, start device.Start) (time.Duration, error) {
	d.bug(&p, false)
	return d.Device.Pack(p, start)
}

func (d buggyPacker) Unpack(p device.Packing, start device.Start) (time.Duration, error) {
	d.bug(&p, true)
	return d.Device.Unpack(p, start)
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
	e := int64(binary.LittleEndian.Uint32(host.Bytes(c.Table)))
	pool := [2]device.Span{c.Primary, c.Secondary}[e/device.SecondaryBit]
	return host.Bytes(pool.Slice((e%device.SecondaryBit*c.Heads*c.TokensPerBlock+slot)*c.RowBytes, c.RowBytes))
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
	for name, bug := range packingBugs {
		all[name] = optest.WrapDevice(func(d device.Device) device.Device { return buggyPacker{d, bug} })
	}
	all["is too old to pipeline"] = optest.WrapDevice(func(d device.Device) device.Device { return oldGPU{d} })
	return all
}
