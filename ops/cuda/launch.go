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

var launchOp = &ops.Spec[Launch, launchResult]{
	Name: "cuda.launch",
	Help: "Runs a kernel of your own, and waits for it.",
	Notes: "Arguments that differ from the kernel's parameters in number, size, type or layout are `invalid`, " +
		"and for PTX or a cubin `check` names them. A buffer in host memory is `invalid` too. " +
		"Without a GPU the case is skipped.",
	Uses: usesCUDA,
	// A launch is never emulated.
	Needs:    ops.NeedGPU,
	Check:    Launch.check,
	Precheck: Launch.precheck,
	Run:      runLaunch,
}

func runLaunch(c ops.Call, a Launch) (launchResult, error) {
	launch, err := a.prepare()
	if err != nil {
		return launchResult{}, err
	}
	var took time.Duration
	err = argument.Watch(c, launch.values, func() (err error) {
		took, err = launch.run(device.Warm)
		return err
	})
	return launchResult{Time: timing.Microseconds(took)}, err
}

func (a Launch) check() error {
	if _, err := argument.Values(a.Args); err != nil {
		return err
	}
	return a.Check("")
}

// precheck matches the arguments to the kernel before any run, if the module's kernels are known by then.
func (a Launch) precheck() error {
	kernels := a.Module.Get()
	if kernels == nil || a.Entry == "" {
		return nil
	}
	values, err := argument.Values(a.Args)
	if err != nil {
		return nil // The op's Check reports that.
	}
	_, err = kernels.match(a.Entry, values)
	return err
}

// preparedLaunch is a launch whose arguments suit its kernel.
type preparedLaunch struct {
	device.Launch
	module device.Module
	values []argument.Value
}

func (a Launch) prepare() (*preparedLaunch, error) {
	kernels := a.Module.Get()
	if kernels.loaded == nil {
		return nil, ops.Lackingf("it needs a real GPU")
	}
	values, err := argument.Values(a.Args)
	if err != nil {
		return nil, err
	}
	symbol, err := kernels.match(a.Entry, values)
	if err != nil {
		return nil, err
	}
	for _, use := range argument.Uses(values) {
		if use.Buffer.Span.Memory == device.Host {
			return nil, argument.Invalid("args",
				"%s is in host memory, which a kernel cannot reach (allocate it with memory: device or pinned)",
				use.Name())
		}
	}
	launch := &preparedLaunch{Launch: a.Launch(symbol), module: kernels.loaded, values: values}
	for _, value := range values {
		launch.Arguments = append(launch.Arguments, value.Bytes)
	}
	return launch, nil
}

func (l *preparedLaunch) run(start device.Start) (time.Duration, error) {
	return l.module.Launch(l.Launch, start)
}
