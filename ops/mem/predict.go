package mem

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// For `check`, a buffer's stand-in has its size, dtype and shape, and no address.
// A handle that has no stand-in gives nil, and then only a run can judge the step.

func (a allocArgs) foresee() ops.Resource {
	r := a.request()
	size, err := memory.TensorSize(r.DType, r.Shape)
	if err != nil {
		return nil
	}
	return &ops.Buffer{Span: device.Span{Size: size, Memory: r.Memory}, DType: r.DType, Shape: r.Shape}
}

func (a allocArgs) predict() error {
	r := a.request()
	_, err := memory.TensorSize(r.DType, r.Shape)
	return err
}

// foresee gives no stand-in for an aligned view, whose start depends on an address.
func (a viewArgs) foresee() ops.Resource {
	if a.Buffer.Get() == nil || a.Align > 1 {
		return nil
	}
	view, err := a.viewOf(a.Buffer.Get())
	if err != nil {
		return nil
	}
	return view
}

func (a viewArgs) predict() error {
	if a.Buffer.Get() == nil {
		return nil
	}
	a.Align = 1 // The address is unknown, so assume that the start need not move.
	_, err := a.viewOf(a.Buffer.Get())
	return err
}

func (a fillArgs) predict() error {
	b := a.Buffer.Get()
	if b == nil {
		return nil
	}
	return memory.PredictFill("fill", a.Fill, b.DType, b.Span.Size)
}

func (a copyArgs) predict() error {
	to, from := a.To.Get(), a.From.Get()
	if to == nil || from == nil {
		return nil
	}
	return memory.CheckCopy(to.Span, from.Span)
}

func (a readArgs) predict() error {
	if a.Buffer.Get() == nil {
		return nil
	}
	_, _, err := a.elements(a.Buffer.Get())
	return err
}

// predict finds a fill that does not suit the buffer. A mismatch is a verdict, and so is left to the run.
func (a compareArgs) predict() error {
	b, known := a.Actual.Get().(*ops.Buffer)
	if !known {
		return nil
	}
	return memory.PredictFill("expected", a.Expected.fill(), b.DType, b.Span.Size)
}
