package c

import (
	"encoding/binary"
	"slices"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

type callArgs struct {
	Library  ops.Ref[*library]     `arg:"library" is:"written" help:"The library. Its variables keep what a call leaves in them."`
	Function string                `arg:"function" help:"The function's name."`
	Args     ops.Opt[[]argument.C] `arg:"args" is:"written" help:"One for each parameter: a buffer, {in: BUFFER}, {out: BUFFER}, a scalar such as {int32: 4}, or {text: …}."`
	Returns  ops.Opt[ops.DType]    `arg:"returns" help:"The type of its result. Without this, the result is dropped."`
}

type callResult struct {
	Value ops.Opt[ops.Number] `result:"value" help:"What it returned, if returns is given."`
	DType ops.Opt[ops.DType]  `result:"dtype" help:"The type of value."`
}

var withoutValue = ops.Traits{Omits: []string{"value", "dtype"}}

var callOp = &ops.Spec[callArgs, callResult]{
	Name: "c.call",
	Help: "Calls a C function of your own.",
	Notes: "If the library has debug information, arguments or a `returns` that do not suit the function are `invalid`. " +
		"With a buffer of the device, the GPU's context is current, and the step waits for all that the function has queued there. " +
		"`elapsed_us` is the time of the call and of that wait.",
	Traits: func(a callArgs) ops.Traits {
		if a.Returns.Set {
			return ops.Traits{}
		}
		return withoutValue
	},
	Precheck: func(a callArgs) error {
		_, err := argument.Values(a.Args.Value)
		return err
	},
	Run: call,
}

func call(c ops.Call, a callArgs) (callResult, error) {
	libffi, err := ffi.Open()
	if err != nil {
		return callResult{}, lacking(err, ffi.ErrNotFound)
	}
	values, err := argument.Values(a.Args.Value)
	if err != nil {
		return callResult{}, invalid("args", "%v", err)
	}
	f, err := a.Library.Get().find(c, a.Function)
	if err != nil {
		return callResult{}, err
	}
	if err := checkPrototype(a, values, f.prototype); err != nil {
		return callResult{}, err
	}
	gpu, err := sharedGPU(c, values)
	if err != nil {
		return callResult{}, err
	}
	words := make([]ffi.Word, len(values), len(values)+1)
	for i, v := range values {
		if words[i] = wordOf(v); v.Text.Set {
			var free func()
			words[i].Bits, free = ffi.Text(v.Text.Value)
			defer free()
		}
	}
	var bits uint64
	run := func() (err error) {
		start := time.Now()
		bits, err = libffi.Call(f.address, words, classOf(a.Returns.Value), &floatMode)
		if err == nil && gpu != nil {
			err = gpu.Reclaim()
		}
		c.SetElapsed(time.Since(start))
		return err
	}
	err = argument.Watch(c, values, func() error {
		// A library that unloads opens no other.
		if a.Library.Get().unloads {
			return run()
		}
		return watchUCX(c, run)
	})
	if err != nil || !a.Returns.Set {
		return callResult{}, err
	}
	result := binary.LittleEndian.AppendUint64(nil, bits)
	if err := checkResult(a, f.prototype, result); err != nil {
		return callResult{}, err
	}
	return callResult{ops.Some(a.Returns.Value.Decode(result)), a.Returns}, nil
}

// sharedGPU gives the GPU that the function may use, or nil. Handlers run on the thread whose context is current.
func sharedGPU(c ops.Call, values []argument.Value) (device.Shared, error) {
	onDevice := func(v argument.Value) bool { return len(v.Uses) > 0 && v.Uses[0].Buffer.Span.Memory != device.Host }
	if !c.Settings().OnGPU && !slices.ContainsFunc(values, onDevice) {
		return nil, nil
	}
	d, err := c.Device()
	gpu, _ := d.(device.Shared)
	return gpu, err
}

func classOf(dtype ops.DType) ffi.Class {
	switch dtype {
	case ops.FP64:
		return ffi.Double
	case ops.FP32, ops.FP16, ops.BF16:
		return ffi.Float
	default:
		return ffi.Integer
	}
}

// wordOf extends a signed integer, so that a wider parameter gets the same number.
func wordOf(v argument.Value) ffi.Word {
	var wide [8]byte
	copy(wide[:], v.Bytes)
	if v.DType == ops.Int8 || v.DType == ops.Int16 || v.DType == ops.Int32 {
		return ffi.Word{Bits: uint64(v.DType.Decode(v.Bytes).Int)}
	}
	return ffi.Word{Bits: binary.LittleEndian.Uint64(wide[:]), Class: classOf(v.DType)}
}
