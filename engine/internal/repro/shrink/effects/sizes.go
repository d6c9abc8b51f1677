package effects

import (
	"slices"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
)

// unknownSize stands for the size of a buffer that only a run can give.
const unknownSize = -1

// sizeOf gives a buffer's length, from the run's result or from the check's stand-in.
func sizeOf(use yamleval.Use) (size int64, known bool) {
	if !isBuffer(use) {
		return unknownSize, false
	}
	if length, ran := use.Object.Fields["size"].(int); ran {
		return int64(length), true
	}
	if standIn, foreseen := use.Object.Foreseen.(*ops.Buffer); foreseen && standIn != nil {
		return standIn.Span.Size, true
	}
	return unknownSize, false
}

// bufferSizes lists the sizes of the buffers that the step takes.
func (e *Event) bufferSizes() []int64 {
	var sizes []int64
	for _, use := range e.Handles {
		if isBuffer(use) || use.Object == nil {
			size, _ := sizeOf(use)
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// Fit says how a message compares with the room that its receive has.
type Fit uint8

// The fits.
const (
	// FitUnknown says that a size is unknown, or that only one end has a buffer.
	FitUnknown Fit = iota
	Fits
	TooLong
)

// FitWith gives the fit of a message whose other end is the partner.
func (e *Event) FitWith(partner *Event) Fit {
	send, receive := e, partner
	if partner.Sends() {
		send, receive = partner, e
	}
	sent, room := send.bufferSizes(), receive.bufferSizes()
	switch {
	case receive.Peeks():
		return Fits
	case (sent == nil) != (room == nil), slices.Contains(sent, unknownSize), slices.Contains(room, unknownSize):
		return FitUnknown
	case sum(sent) > sum(room):
		return TooLong
	}
	return Fits
}

// HasFit reports whether the event is an end of a message with the fit.
func (e *Event) HasFit(fit Fit) bool {
	return slices.ContainsFunc(e.Partners, func(partner *Event) bool { return e.FitWith(partner) == fit })
}

func sum(sizes []int64) int64 {
	var total int64
	for _, size := range sizes {
		total += size
	}
	return total
}

// Quantities lists the numbers that may have to agree for a step to pass: the sizes of its buffers, the sizes
// of the buffers behind its other handles, and the numbers that it spells out, such as an offset or a length.
func (h *History) Quantities(e *Event) []int64 {
	quantities := e.bufferSizes()
	for _, use := range e.Handles {
		if maker := h.Maker(use); maker != nil && !isBuffer(use) && !isChannel(use) {
			quantities = append(quantities, maker.bufferSizes()...)
		}
	}
	if quantities == nil {
		return nil
	}
	for _, field := range e.Op.Args.Fields {
		isKey := field == e.Message || field.Is("mask")
		if !isKey && !field.Is("setup") {
			quantities = appendNumbers(quantities, e.Step.Args.Get(field.Name))
		}
	}
	return appendNumbers(quantities, e.Node.Get("expect"))
}

// appendNumbers adds the whole numbers that a value spells out, at any depth. The value may be nil.
func appendNumbers(numbers []int64, n *yamltree.Node) []int64 {
	if n == nil {
		return numbers
	}
	if number, err := exprvalue.Integer(n.Text); err == nil {
		numbers = append(numbers, number)
	}
	for _, item := range n.Items {
		numbers = appendNumbers(numbers, item)
	}
	return numbers
}
