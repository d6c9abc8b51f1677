package c

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/ffi"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

type callArgs struct {
	Library  ops.Ref[*library]     `arg:"library" is:"written" help:"The library. Its global variables keep their values between calls."`
	Function string                `arg:"function" help:"The function's name."`
	Args     ops.Opt[[]argument.C] `arg:"args" is:"written" help:"One for each parameter: a buffer, {in: BUFFER}, {out: BUFFER}, a scalar such as {int32: 4}, {text: …}, {struct: […]} or {pointer_to: […]}."`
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
	Notes: "If the library has debug information, arguments or a `returns` that do not match the function's " +
		"signature are `invalid`. If an argument is device memory, the CUDA context is current during the call, " +
		"and the step waits for the work that the function has queued on the GPU. `elapsed_us` is the time of the " +
		"call and of that wait.",
	Traits: func(a callArgs) ops.Traits {
		if a.Returns.Set {
			return ops.Traits{}
		}
		return withoutValue
	},
	Precheck: func(a callArgs) error {
		_, err := a.values()
		return err
	},
	Run: call,
}

// values lays the arguments out, and refuses those that no function can be given.
func (a callArgs) values() ([]argument.Value, error) {
	values, err := argument.Values(a.Args.Value)
	for _, value := range values {
		if value.Align > ffi.MostAlign {
			return nil, ops.Mistakef(value.Name(),
				"%s has an alignment of %d, and a struct by value may have %d at most (%s)",
				value.Name(), value.Align, ffi.MostAlign, throughPointer)
		}
	}
	return values, err
}

func call(c ops.Call, a callArgs) (callResult, error) {
	if err := checkSanitizerSpeaks(); err != nil {
		return callResult{}, err
	}

	// Find the function, and see that the step suits it.
	values, err := a.values()
	if err != nil {
		return callResult{}, argument.Invalid(ops.Classify(err).Argument, "%v", err)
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
	var scratch argument.Scratch
	words, err := wordsOf(c, values, target.prototype, &scratch)
	if err != nil {
		return 0, cmp.Or(err, scratch.Release())
	}

	start := time.Now()
	bits, err := libffi.Call(target.address, words, classOf(returns), &floatMode)
	if err == nil && gpu != nil {
		err = gpu.Reclaim()
	}
	c.SetElapsed(time.Since(start))
	return bits, cmp.Or(err, scratch.Release())
}

// sharedGPU gives the GPU that the function may use, or nil. Handlers run on the thread whose context is current.
func sharedGPU(c ops.Call, values []argument.Value) (device.Shared, error) {
	onDevice := func(use argument.Use) bool { return use.Buffer.Span.Memory != device.Host }
	if !c.Settings().OnGPU && !slices.ContainsFunc(argument.Uses(values), onDevice) {
		return nil, nil
	}
	d, err := c.Device()
	gpu, _ := d.(device.Shared)
	return gpu, err
}
