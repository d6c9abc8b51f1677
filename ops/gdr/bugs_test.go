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

// plantedBugs gives each bug, and the scenario that must catch it by a mismatch at a line.
var plantedBugs = map[string]struct {
	scenario, line string
	plant          func(*cli.Program)
}{
	"a write is cut to fit": {
		scenario: "gdr/bounds",
		line:     "gdr.write: {mapping: block.mapping, from: too_long}",
		plant: func(*cli.Program) {
			writeOp.Run = func(_ ops.Call, args writeArgs) (ops.None, error) {
				window := args.Mapping.Get()
				from := *args.From.Get()
				from.Span.Size = min(from.Span.Size, window.Span.Size)
				return ops.None{}, transfer(gdr.Write, window, &from)
			}
		},
	},
	"a write ignores its view's offset": {
		scenario: "gdr/partial",
		line:     "compare: {actual: block.device, expected: model}",
		plant: func(*cli.Program) {
			writeOp.Run = func(_ ops.Call, args writeArgs) (ops.None, error) {
				return ops.None{}, transfer(gdr.Write, args.Mapping.Get().Backing.(*mapping).whole, args.From.Get())
			}
		},
	},
	"a read does nothing": {
		scenario: "gdr/both-ways",
		line:     "compare: {actual: data, expected: block.device}",
		plant: func(*cli.Program) {
			readOp.Run = func(ops.Call, readArgs) (ops.None, error) { return ops.None{}, nil }
		},
	},
	"any memory can be pinned": {
		scenario: "gdr/cannot-pin",
		line:     "gdr.pin: {gdr: gdr, buffer: page}",
		plant:    optest.WrapDevice(func(d device.Device) device.Device { return lenientDevice{d} }),
	},
	"an unaligned pin maps its page": {
		scenario: "field/gdr-unaligned-pin",
		line:     "gdr.map: {pin: widened}",
		plant:    mapWholePages,
	},
	"two buffers map as one page": {
		scenario: "field/gdr-shared-page",
		line:     "gdr.map: {pin: pin_b}",
		plant:    mapWholePages,
	},
	"a pinned buffer can be freed": {
		scenario: "gdr/order",
		line:     "mem.free: {buffer: page}",
		plant: func(*cli.Program) {
			pinOp.Run = func(c ops.Call, args pinArgs) (pinResult, error) {
				p, err := args.GDR.Get().pin(args.Buffer.Get())
				return pinResult{ops.Hold(c, p, ops.Lifetime{Within: p.conn})}, err
			}
		},
	},
	"a mapped pin can be unpinned": {
		scenario: "gdr/order",
		line:     "gdr.unpin: {pin: pin}",
		plant: func(*cli.Program) {
			run := mapOp.Run
			mapOp.Run = func(c ops.Call, args mapArgs) (mappingResult, error) { return run(carelessCall{c}, args) }
		},
	},
	"a mapping outlives its unmap": {
		scenario: "field/gdr-use-after-unmap",
		line:     "gdr.write: {mapping: old, from: data}",
		plant: func(*cli.Program) {
			unmapOp.Run = func(_ ops.Call, args unmapArgs) (ops.None, error) {
				return ops.None{}, args.Mapping.Get().Release()
			}
		},
	},
	"a pin outlives the close": {
		scenario: "gdr/close",
		line:     "gdr.info: {pin: pin}",
		plant: func(*cli.Program) {
			closeOp.Run = func(_ ops.Call, args closeArgs) (ops.None, error) {
				return ops.None{}, args.GDR.Get().Release()
			}
		},
	},
}

func bugs() optest.Bugs {
	all := optest.Bugs{asGPU: optest.WrapDevice(gdrtest.AsGPU)}
	for name, bug := range plantedBugs {
		all[name] = bug.plant
	}
	return all
}

// mapWholePages has gdr.map pin again from the start of the page, so that an unaligned pin maps too.
func mapWholePages(*cli.Program) {
	run := mapOp.Run
	mapOp.Run = func(c ops.Call, args mapArgs) (mappingResult, error) {
		p := args.Pin.Get()
		page := p.buffer.Span
		page.Address &^= gdr.PageSize - 1
		var err error
		p.native, err = p.conn.native.Pin(page)
		if err != nil {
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
