package cuda

import (
	"cmp"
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
	Args []argument.Kernel `arg:"args" is:"written" help:"One for each parameter: a buffer, {in: BUFFER}, {out: BUFFER}, a scalar such as {int32: 4}, {struct: […]}, {pointer_to: […]} or {tensor_map: …}."`
}

type launchResult struct {
	Time float64 `result:"time_us" help:"The kernel's own time, from a single run. cuda.bench gives a figure to quote."`
}

var launchOp = &ops.Spec[Launch, launchResult]{
	Name: "cuda.launch",
	Help: "Runs a kernel of your own, and waits for it.",
	Notes: "Arguments that differ from the kernel's parameters in number, size, type or layout are `invalid`, " +
		"and for PTX or a cubin `check` names them. A buffer in host memory is `invalid` too. " +
		"Without a GPU the case is skipped. A cluster or a tensor map is `unsupported` below compute capability 9.0.",
	Uses: usesCUDA,
	// A launch is never emulated.
	Needs:    ops.NeedGPU,
	Check:    Launch.check,
	Precheck: Launch.precheck,
	Predict:  Launch.predict,
	Run:      runLaunch,
}

func runLaunch(c ops.Call, a Launch) (launchResult, error) {
	var took time.Duration
	err := a.withPrepared(c, func(launch *preparedLaunch) (err error) {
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

// predict refuses a tensor map or a cluster that is sure to be invalid, as far as the buffers and the kernel are known.
func (a Launch) predict() error {
	values, err := argument.Values(a.Args)
	if err != nil {
		return err
	}
	if err := argument.CheckTensorMaps(values); err != nil {
		return err
	}
	if kernels := a.Module.Get(); kernels != nil {
		_, err = a.configure(kernels, values)
	}
	return err
}

// configure checks the values and the geometry against the kernel. It gives a launch that has no Arguments yet.
func (a Launch) configure(kernels *module, values []argument.Value) (device.Launch, error) {
	matched, err := kernels.match(a.Entry, values)
	if err != nil {
		return device.Launch{}, err
	}
	return a.Launch(matched)
}

// preparedLaunch is a launch whose arguments suit its kernel.
type preparedLaunch struct {
	device.Launch
	module device.Module
	values []argument.Value
	// scratch holds the targets of pointer_to.
	scratch argument.Scratch
}

// withPrepared prepares the launch, calls use while the buffers are watched, and frees the launch's scratch memory.
func (a Launch) withPrepared(c ops.Call, use func(*preparedLaunch) error) error {
	launch, err := a.prepare()
	if err != nil {
		return err
	}
	err = launch.placeArguments(c)
	if err == nil {
		err = argument.Watch(c, launch.values, func() error { return use(launch) })
	}
	releaseErr := launch.scratch.Release()
	return cmp.Or(err, releaseErr)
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
	launch, err := a.configure(kernels, values)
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
	scratch := argument.Scratch{OnDevice: true}
	return &preparedLaunch{Launch: launch, module: kernels.loaded, values: values, scratch: scratch}, nil
}

// placeArguments completes the bytes of each argument, and adds them to the launch.
func (l *preparedLaunch) placeArguments(c ops.Call) error {
	for _, value := range l.values {
		if err := l.scratch.Place(c, value); err != nil {
			return err
		}
		l.Arguments = append(l.Arguments, value.Bytes)
	}
	return nil
}

func (l *preparedLaunch) run(start device.Start) (time.Duration, error) {
	return l.module.Launch(l.Launch, start)
}
