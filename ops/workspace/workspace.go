// Package workspace is the family of ops for a decoder's device workspace:
// buffers sized by the batch, and a scratch that tensors are mirrored into.
package workspace

import (
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// Ops lists the family.
func Ops() []ops.Op { return []ops.Op{sizeOp, createOp, resizeOp, mirrorOp} }

// stateSize is the bytes of a random generator's state, of which each batch entry has one.
const stateSize = 48

// workspace owns four buffers, each of which frees its own memory.
type workspace struct {
	// align is the power of two that divides the address of the scratch and of each mirror.
	align   int64
	scratch *ops.Buffer
}

func (*workspace) Kind() ops.Kind { return "workspace" }

func (*workspace) Release() error { return nil }

// hold gives a buffer to the case for as long as the workspace lasts.
func (w *workspace) hold(c ops.Call, b *ops.Buffer) ops.BufferResult {
	return ops.HoldBuffer(c, b, ops.Lifetime{Owner: w})
}

// scratchRequest describes a scratch. No buffer of a workspace has guards, so that the allocator sees its exact size.
func (w *workspace) scratchRequest(size ops.Size) memory.Request {
	return memory.Request{Memory: device.Global, Shape: []int64{int64(size)}, Align: w.align}
}

type createArgs struct {
	Batch       int64          `arg:"batch" min:"1" is:"shrinkable" help:"The maximum batch size."`
	Size        ops.Size       `arg:"size" is:"shrinkable" help:"The bytes of scratch; 0 is allowed."`
	Beam        int64          `arg:"beam" min:"1" default:"1" is:"shrinkable" help:"The beam width."`
	Vocab       int64          `arg:"vocab" min:"1" default:"1000" is:"shrinkable" help:"The size of the vocabulary."`
	PaddedVocab ops.Opt[int64] `arg:"padded_vocab" min:"1" help:"The length of a row of logits: vocab, or more."`
	DType       ops.DType      `arg:"dtype" default:"fp32" help:"The type of the logits."`
	Align       ops.Size       `arg:"align" min:"1" default:"256" help:"The alignment of each mirror's address: a power of two."`
}

type createResult struct {
	Self    ops.Ref[*workspace] `result:"self" help:"The workspace."`
	Size    int64               `result:"size" help:"The bytes of scratch."`
	Scratch ops.BufferResult    `result:"scratch" help:"The memory that holds the mirrors. It becomes stale when the workspace grows."`
	Slots   ops.BufferResult    `result:"slots" help:"An int32 for each batch entry."`
	Logits  ops.BufferResult    `result:"logits" help:"A tensor of the shape [batch, 1, beam, padded_vocab]."`
	States  ops.BufferResult    `result:"states" help:"48 bytes of random state for each batch entry."`
}

var createOp = &ops.Spec[createArgs, createResult]{
	Name:  "workspace.create",
	Help:  "Allocates a workspace: slots, logits, random states and a scratch, all on the device.",
	Notes: "The buffers are not filled. A shape whose bytes overflow 64 bits is `invalid`.",
	Needs: ops.NeedDevice,
	Check: func(args createArgs) error {
		if padded := args.PaddedVocab.Or(args.Vocab); padded < args.Vocab {
			return ops.Mistakef("padded_vocab", "padded_vocab is %d, which is less than vocab, %d", padded, args.Vocab)
		}
		return memory.CheckAlign(int64(args.Align))
	},
	Predict: func(args createArgs) error { return checkSizes(args.requests()) },
	Run: func(c ops.Call, args createArgs) (createResult, error) {
		w := &workspace{align: int64(args.Align)}
		buffers, err := allocAll(c, args.requests()...)
		if err != nil {
			return createResult{}, err
		}
		slots := buffers[0]
		logits := buffers[1]
		states := buffers[2]
		scratch := buffers[3]
		w.scratch = scratch
		return createResult{
			Self:    ops.Hold(c, w, ops.Lifetime{}),
			Size:    scratch.Span.Size,
			Slots:   w.hold(c, slots),
			Logits:  w.hold(c, logits),
			States:  w.hold(c, states),
			Scratch: w.hold(c, scratch),
		}, nil
	},
}

// requests describes the slots, the logits, the states and the scratch, in that order.
func (a createArgs) requests() []memory.Request {
	w := workspace{align: int64(a.Align)}
	return []memory.Request{
		{Memory: device.Global, DType: ops.Int32, Shape: []int64{a.Batch}},
		{Memory: device.Global, DType: a.DType, Shape: []int64{a.Batch, 1, a.Beam, a.PaddedVocab.Or(a.Vocab)}},
		{Memory: device.Global, Shape: []int64{a.Batch, stateSize}},
		w.scratchRequest(a.Size),
	}
}

// checkSizes refuses a request whose size overflows.
func checkSizes(requests []memory.Request) error {
	for _, r := range requests {
		if _, err := memory.TensorSize(r.DType, r.Shape); err != nil {
			return err
		}
	}
	return nil
}

// allocAll gives a buffer for each request, or leaves nothing allocated. An
// overflow in any request is reported before a lack of memory for another.
func allocAll(c ops.Call, requests ...memory.Request) ([]*ops.Buffer, error) {
	if err := checkSizes(requests); err != nil {
		return nil, err
	}
	var buffers []*ops.Buffer
	for _, r := range requests {
		b, err := memory.Alloc(c, r)
		if err != nil {
			for _, made := range buffers {
				err = cmp.Or(made.Release(), err)
			}
			return nil, err
		}
		buffers = append(buffers, b)
	}
	return buffers, nil
}
