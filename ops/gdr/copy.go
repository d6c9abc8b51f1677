package gdr

import (
	"scenariorunner/native/gdr"
	"scenariorunner/ops"
)

const copyNotes = "A buffer that is longer than the mapping, or that the CPU cannot reach, is `invalid`, " +
	"and nothing is copied."

type writeArgs struct {
	Mapping ops.Ref[*ops.Buffer] `arg:"mapping" kind:"mapping" is:"written" help:"The mapping, or a view of it, whose first bytes are written."`
	From    ops.Ref[*ops.Buffer] `arg:"from" is:"read" help:"The host buffer to copy, whole."`
}

var writeOp = &ops.Spec[writeArgs, ops.None]{
	Name:  "gdr.write",
	Help:  "Copies a host buffer into a mapping with the library's own routine, which ends with a fence.",
	Notes: copyNotes,
	Uses:  usesGDR,
	Run: func(_ ops.Call, args writeArgs) (ops.None, error) {
		return ops.None{}, transfer(gdr.Write, args.Mapping.Get(), args.From.Get())
	},
}

type readArgs struct {
	Mapping ops.Ref[*ops.Buffer] `arg:"mapping" kind:"mapping" is:"read" help:"The mapping, or a view of it, whose first bytes are read."`
	To      ops.Ref[*ops.Buffer] `arg:"to" is:"overwritten" help:"The host buffer to fill, whole."`
}

var readOp = &ops.Spec[readArgs, ops.None]{
	Name:  "gdr.read",
	Help:  "Fills a host buffer from a mapping with the library's own routine.",
	Notes: copyNotes,
	Uses:  usesGDR,
	Run: func(_ ops.Call, args readArgs) (ops.None, error) {
		return ops.None{}, transfer(gdr.Read, args.Mapping.Get(), args.To.Get())
	},
}

// transfer copies between a host buffer and the start of a mapping, or of a view of a mapping.
func transfer(direction gdr.Direction, window, buffer *ops.Buffer) error {
	mapped, err := mappingOf(window)
	if err != nil {
		return err
	}
	return withCode(mapped.native.Copy(direction, window.Span, buffer.Span))
}

var fenceOp = &ops.Spec[ops.None, ops.None]{
	Name: "gdr.fence",
	Help: "Flushes this process's stores to write-combining mappings, so that they reach the device.",
	Uses: usesGDR,
	Run: func(c ops.Call, _ ops.None) (ops.None, error) {
		markEmulation(c)
		gdr.Fence()
		return ops.None{}, nil
	},
}
