package python

import (
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// Contents implements [ops.Comparable], for an object that is an array or a tensor.
func (o *Object) Contents(c ops.Call, _ ops.Kind) (ops.Contents, error) {
	target, err := o.encoded(c)
	if err != nil {
		return ops.Contents{}, err
	}
	var flat struct {
		Object objectReply
		DType  ops.DType
		Shape  []int64
		OnGPU  bool `json:"on_gpu"`
	}
	if err := worker.run(c, "flatten", map[string]any{"target": target}, &flat); err != nil {
		return ops.Contents{}, err
	}
	r := &arrayReader{call: c, memory: device.Host}
	if flat.OnGPU {
		r.memory = device.Global
	}
	if r.flat, err = flat.Object.object(o.arrays); err != nil {
		return ops.Contents{}, err
	}
	if r.size, err = memory.TensorSize(flat.DType, flat.Shape); err != nil {
		return ops.Contents{}, err
	}

	// An array names its elements as a buffer of its shape does.
	like := &ops.Buffer{Span: device.Span{Size: r.size}, DType: flat.DType, Shape: flat.Shape}
	contents, err := like.Contents(c, ops.BufferKind)
	contents.Window = r.window
	contents.Close = r.close
	return contents, err
}

// arrayReader has Python copy an array's elements into a buffer that both processes have, a window at a time.
type arrayReader struct {
	call ops.Call
	// flat holds the elements in order. They take size bytes, in the host's memory or the GPU's.
	flat   *Object
	size   int64
	memory device.Memory
	// staging is nil until the first window.
	staging *ops.Buffer
}

func (r *arrayReader) window(start, limit int64) (device.Span, error) {
	const mostBytes = 16 << 20
	if r.staging == nil {
		staging, err := memory.Alloc(r.call, memory.Request{Memory: r.memory, Shape: []int64{min(r.size, mostBytes)}})
		if err != nil {
			return device.Span{}, err
		}
		r.staging = staging
	}
	span := r.staging.Span.Slice(0, min(limit, r.staging.Span.Size))
	target, err := r.flat.encoded(r.call)
	if err != nil {
		return device.Span{}, err
	}
	number, offset, err := worker.lend(r.call, r.flat.interpreter, span)
	if err != nil {
		return device.Span{}, err
	}
	with := map[string]any{"target": target, "start": start, "number": number, "offset": offset, "size": span.Size}
	return span, worker.run(r.call, "copy_out", with, nil)
}

func (r *arrayReader) close() error {
	_ = r.flat.Release() // That cannot fail.
	if r.staging == nil {
		return nil
	}
	return r.staging.Release()
}
