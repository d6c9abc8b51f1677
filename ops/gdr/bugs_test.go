package gdr

import (
	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/gdr"
	"scenariorunner/native/gdr/gdrtest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// asGPU is no bug: it makes the emulation keep shadows.
const asGPU = "the device passes for a GPU"

// plantedBugs gives each bug, and a scenario that must catch it.
var plantedBugs = map[string]struct {
	scenario string
	want     optest.Want
	plant    func(*cli.Program)
}{
	"a write is cut to fit": {"gdr/bounds", optest.Want{Code: ops.Mismatch, At: "gdr.write: {mapping: block.mapping, from: too_long}"}, func(*cli.Program) {
		writeOp.Run = func(_ ops.Call, args writeArgs) (ops.None, error) {
			window, from := args.Mapping.Get(), *args.From.Get()
			from.Span.Size = min(from.Span.Size, window.Span.Size)
			return ops.None{}, transfer(gdr.Write, window, &from)
		}
	}},
	"a write ignores its view's offset": {"gdr/partial", optest.Want{Code: ops.Mismatch, At: "compare: {actual: block.device, expected: model}"}, func(*cli.Program) {
		writeOp.Run = func(_ ops.Call, args writeArgs) (ops.None, error) {
			return ops.None{}, transfer(gdr.Write, args.Mapping.Get().Backing.(*mapping).whole, args.From.Get())
		}
	}},
	"a read does nothing": {"gdr/both-ways", optest.Want{Code: ops.Mismatch, At: "compare: {actual: data, expected: block.device}"}, func(*cli.Program) {
		readOp.Run = func(ops.Call, readArgs) (ops.None, error) { return ops.None{}, nil }
	}},
	"any memory can be pinned": {"gdr/cannot-pin", optest.Want{Code: ops.Mismatch, At: "gdr.pin: {gdr: gdr, buffer: page}"}, optest.WrapDevice(
		func(d device.Device) device.Device { return lenientDevice{d} },
	)},
	"an unaligned pin maps its page": {"field/gdr-unaligned-pin", optest.Want{Code: ops.Mismatch, At: "gdr.map: {pin: widened}"}, mapWholePages},
	"two buffers map as one page":    {"field/gdr-shared-page", optest.Want{Code: ops.Mismatch, At: "gdr.map: {pin: pin_b}"}, mapWholePages},
	"a pinned buffer can be freed": {"gdr/order", optest.Want{Code: ops.Mismatch, At: "mem.free: {buffer: page}"}, func(*cli.Program) {
		pinOp.Run = func(c ops.Call, args pinArgs) (pinResult, error) {
			p, err := args.GDR.Get().pin(args.Buffer.Get())
			return pinResult{ops.Hold(c, p, ops.Lifetime{Within: p.conn})}, err
		}
	}},
	"a mapped pin can be unpinned": {"gdr/order", optest.Want{Code: ops.Mismatch, At: "gdr.unpin: {pin: pin}"}, func(*cli.Program) {
		run := mapOp.Run
		mapOp.Run = func(c ops.Call, args mapArgs) (mappingResult, error) { return run(carelessCall{c}, args) }
	}},
	"a mapping outlives its unmap": {"field/gdr-use-after-unmap", optest.Want{Code: ops.Mismatch, At: "gdr.write: {mapping: old, from: data}"}, func(*cli.Program) {
		unmapOp.Run = func(_ ops.Call, args unmapArgs) (ops.None, error) { return ops.None{}, args.Mapping.Get().Release() }
	}},
	"a pin outlives the close": {"gdr/close", optest.Want{Code: ops.Mismatch, At: "gdr.info: {pin: pin}"}, func(*cli.Program) {
		closeOp.Run = func(_ ops.Call, args closeArgs) (ops.None, error) { return ops.None{}, args.GDR.Get().Release() }
	}},
}

func bugs() optest.Bugs {
	all := optest.Bugs{asGPU: optest.WrapDevice(gdrtest.AsGPU)}
	for name, f := range plantedBugs {
		all[name] = f.plant
	}
	return all
}

func mapWholePages(*cli.Program) {
	run := mapOp.Run
	mapOp.Run = func(c ops.Call, args mapArgs) (mappingResult, error) {
		p := args.Pin.Get()
		page := p.buffer.Span
		page.Address &^= gdr.PageSize - 1
		var err error
		if p.native, err = p.conn.native.Pin(page); err != nil {
			return mappingResult{}, err
		}
		return run(c, args)
	}
}

type lenientDevice struct{ device.Device }

func (lenientDevice) PrepareForPin(device.Span) error { return nil }

// carelessCall forgets what a resource uses.
type carelessCall struct{ ops.Call }

func (c carelessCall) Register(r ops.Resource, l ops.Lifetime) ops.Handle {
	l.Uses = nil
	return c.Call.Register(r, l)
}
