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
	Notes: "If the library has debug information, " +
		"arguments or a `returns` that do not suit the function are `invalid`. " +
		"With a buffer of the device, the GPU's context is current, " +
		"and the step waits for all that the function has queued there. " +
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
	if err := checkSanitizerSpeaks(); err != nil {
		return callResult{}, err
	}

	// Find the function, and see that the step suits it.
	values, err := argument.Values(a.Args.Value)
	if err != nil {
		return callResult{}, argument.Invalid("args", "%v", err)
	}
	library := a.Library.Get()
	target, err := library.find(c, a.Function)
	if err != nil {
		return callResult{}, err
	}
	if err := checkPrototype(a, values, target.prototype); err != nil {
		return callResult{}, err
	}

	// Call it, while its buffers and the libraries that it opens are watched.
	var bits uint64
	run := func() (err error) {
		bits, err = invoke(c, target, values, a.Returns.Value)
		return err
	}
	err = argument.Watch(c, values, func() error {
		// A library that unloads opens no other.
		if library.unloads {
			return run()
		}
		return watchInstalls(library.installs, run)
	})
	if err != nil || !a.Returns.Set {
		return callResult{}, err
	}

	result := binary.LittleEndian.AppendUint64(nil, bits)
	if err := checkResult(a, target.prototype, result); err != nil {
		return callResult{}, err
	}
	return callResult{Value: ops.Some(a.Returns.Value.Decode(result)), DType: a.Returns}, nil
}

// invoke calls a function, waits for the work that it has queued on the GPU, and gives the bits of its result.
func invoke(c ops.Call, target function, values []argument.Value, returns ops.DType) (uint64, error) {
	libffi, err := ffi.Open()
	if err != nil {
		return 0, skipIf(err, ffi.ErrNotFound)
	}
	gpu, err := sharedGPU(c, values)
	if err != nil {
		return 0, err
	}
	// libffi's wrapper appends a word for the result.
	words := make([]ffi.Word, len(values), len(values)+1)
	for i, value := range values {
		words[i] = wordOf(value)
		if value.Text.Set {
			address, free := ffi.Text(value.Text.Value)
			defer free()
			words[i].Bits = address
		}
	}

	start := time.Now()
	bits, err := libffi.Call(target.address, words, classOf(returns), &floatMode)
	if err == nil && gpu != nil {
		err = gpu.Reclaim()
	}
	c.SetElapsed(time.Since(start))
	return bits, err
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
