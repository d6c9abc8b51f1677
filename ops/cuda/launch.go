package cuda

import (
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/kernel"
	"scenariorunner/ops/kit/timing"
)

// Launch is the arguments of cuda.launch. It is exported so that it travels within those of cuda.bench.
type Launch struct {
	Module ops.Ref[*module] `arg:"module" is:"written" help:"The module. Its __device__ variables keep what a launch leaves in them."`
	Entry  string           `arg:"entry" help:"The kernel's name, as in the source (scale, ns::scale<float>) or mangled."`
	kernel.Geometry
	Args []argument.Kernel `arg:"args" is:"written" help:"One for each parameter: a buffer, {in: BUFFER}, {out: BUFFER}, a scalar such as {int32: 4}, or {struct: […]}."`
}

type launchResult struct {
	Time float64 `result:"time_us" help:"The kernel's own time, from a single run. cuda.bench gives a figure to quote."`
}

// needsGPU is what a launch needs: it is never emulated.
var launchOp = &ops.Spec[Launch, launchResult]{
	Name: "cuda.launch",
	Help: "Runs a kernel of your own, and waits for it.",
	Notes: "Arguments that differ from the kernel's parameters in number, size, type or layout are `invalid`, " +
		"and for PTX or a cubin `check` names them. A buffer in host memory is `invalid` too. " +
		"Without a GPU the case is skipped.",
	Uses: usesCUDA, Needs: ops.NeedGPU,
	Check: Launch.check, Precheck: Launch.precheck,
	Run: func(c ops.Call, a Launch) (result launchResult, err error) {
		l, err := a.prepare()
		if err != nil {
			return result, err
		}
		err = argument.Watch(c, l.values, func() error {
			took, err := l.run(device.Warm)
			result.Time = timing.Microseconds(took)
			return err
		})
		return result, err
	},
}

func (a Launch) check() error {
	if _, err := argument.Values(a.Args); err != nil {
		return err
	}
	return a.Check("")
}

func (a Launch) precheck() error {
	values, err := argument.Values(a.Args)
	if m := a.Module.Get(); m != nil && a.Entry != "" && err == nil {
		_, err = m.match(a.Entry, values)
		return err
	}
	return nil
}

// launch is a launch whose arguments suit its kernel.
type launch struct {
	device.Launch
	module device.Module
	values []argument.Value
}

func (a Launch) prepare() (*launch, error) {
	m := a.Module.Get()
	if m.loaded == nil {
		return nil, ops.Lackingf("it needs a real GPU")
	}
	values, err := argument.Values(a.Args)
	if err != nil {
		return nil, err
	}
	symbol, err := m.match(a.Entry, values)
	if err != nil {
		return nil, err
	}
	for _, use := range argument.Uses(values) {
		if use.Buffer.Span.Memory == device.Host {
			return nil, invalid("args", "%s is in host memory, which a kernel cannot reach (allocate it with memory: device or pinned)", use.Name())
		}
	}
	l := &launch{a.Launch(symbol), m.loaded, values}
	for _, v := range values {
		l.Arguments = append(l.Arguments, v.Bytes)
	}
	return l, nil
}

func (l *launch) run(start device.Start) (time.Duration, error) {
	return l.module.Launch(l.Launch, start)
}
