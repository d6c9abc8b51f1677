package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// proc is one named process of a case. It gets a worker when a step first needs one.
type proc struct {
	name string
	// turn is held during a parallel item's step, and calling during a call.
	turn, calling sync.Mutex
	// excused keeps its death from being blamed.
	excused atomic.Bool
	// ended holds the originals whose end it has yet to be told of.
	ended  []ops.Handle
	worker *worker.Process
	// lastID is its newest handle. Those up to staleUpTo belonged to workers that have ended.
	lastID, staleUpTo uint64
	// unfit keeps the worker from serving another case.
	unfit bool
	// deviceFaulted says that a step has met a fault of the worker's device, whose guards then cannot be read.
	deviceFaulted bool
	// pastLog is what its ended workers printed, as reports show it.
	pastLog string
	// pastText is the same with no line left out, for proc.log. pastCut says that it has lost its start.
	pastText string
	pastCut  bool
	// ifLost holds the failures that stand if its worker ends now, and lost those of workers that have ended.
	ifLost, lost []worker.Fault
	// output takes all that they print, if anything wants it.
	output *transcript
	// libraries is what its last worker had loaded.
	libraries map[string]string
}

func (x *execution) proc(name string) *proc {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, p := range x.procs {
		if p.name == name {
			return p
		}
	}
	x.procs = append(x.procs, &proc{name: name})
	return x.procs[len(x.procs)-1]
}

// started lists the processes that steps have come to, in that order.
func (x *execution) started() []*proc {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clip(x.procs)
}

func (x *execution) isolated() bool { return x.Isolate || x.of.Isolate || x.walker.Setup.Isolate }

func (x *execution) start(p *proc) error {
	if p.worker != nil {
		return nil
	}
	spec, err := x.spec(p.name)
	if err != nil {
		return err
	}
	spec.Output = x.output(p)
	if p.worker, err = x.Pool.Get(spec, x.isolated(), x.limit()); err != nil {
		return notStarted(worker.Member{Name: p.name, Launcher: spec.Launcher}.StartFailure(err))
	}
	if banner := p.worker.Banner; banner != "" {
		x.warn(fmt.Sprintf("the launcher of %s printed text of its own, which was passed over: %s", p.name, worker.Tail(banner, 1)))
	}
	return nil
}

func (x *execution) spec(name string) (worker.Spec, error) {
	wanted := x.walker.Setup.Procs[name]
	launcher := wanted.Launcher(name, x.Launchers)
	layout, err := x.layout()
	if err != nil {
		return worker.Spec{}, err
	}
	at := machine.Place{GPU: wanted.GPU, Launched: launcher != nil, Remote: layout != nil}
	settings, err := cmp.Or(x.pinned[name], x.survey).Settings(x.of.MayNeed, at)
	settings.Links = layout[name]
	return worker.Spec{Name: name, Settings: settings, Env: wanted.Env, Launcher: launcher}, err
}

// findInstalls skips the case unless the machine has each install that a process names.
func (x *execution) findInstalls() *plan.Failure {
	procs := x.walker.Setup.Procs
	for _, name := range slices.Sorted(maps.Keys(procs)) {
		if len(procs[name].Installs) == 0 {
			continue
		}
		survey, err := x.Machine.Pinned(x.survey, procs[name].Installs)
		if err != nil {
			return &plan.Failure{Error: *ops.Classify(err), Place: x.of.Scenario.Root.Place}
		}
		if x.pinned == nil {
			x.pinned = map[string]*machine.Survey{}
		}
		x.pinned[name] = survey
	}
	return nil
}

// send makes one call to a process that has a worker. Its error is an [*ops.Error].
func (l *lane) send(p *proc, request worker.Request, h ops.Handler, args, result any) (worker.Reply, error) {
	if request.Proc, request.LastID, request.Lane = p.name, p.lastID, l.path; l.path != "" {
		defer p.worker.KillWhen(l.abandoned)()
	}
	reply, err := p.worker.Call(request, h, args, result)
	if err != nil {
		return reply, l.lose(p, err)
	}
	p.lastID, p.unfit = reply.LastID, p.unfit || reply.Unfit
	p.libraries = p.worker.Libraries
	p.ifLost = reply.IfLost
	if p.deviceFaulted {
		p.ifLost = slices.DeleteFunc(p.ifLost, func(f worker.Fault) bool { return f.Error.Code == ops.DeviceFault })
	}
	l.mu.Lock()
	l.portables.note(reply, p, l.path)
	l.mu.Unlock()
	if reply.Error == nil {
		return reply, nil
	}
	p.unfit = p.unfit || reply.Error.Code == ops.Timeout || reply.Error.Code == ops.DeviceFault
	p.deviceFaulted = p.deviceFaulted || reply.Error.Code == ops.DeviceFault
	return reply, reply.Error
}

// lose words the loss of a process's worker.
func (x *execution) lose(p *proc, err error) *ops.Error {
	x.bury(p)
	x.lostProcess.Store(true)
	var lost *worker.Lost
	code := ops.Crash
	if errors.As(err, &lost) && lost.Overran {
		code, lost.How = ops.Timeout, "did not answer in time, and was killed"
	}
	return &ops.Error{Code: code, Message: fmt.Sprintf("the process %s %s", p.name, lost.How), Title: lost.Title, Stack: lost.Stack}
}

// bury gives up a worker that has ended, or is to end.
func (x *execution) bury(p *proc) {
	p.pastLog = p.log()
	p.pastText, p.pastCut = p.printed()
	p.lost = append(p.lost, p.ifLost...)
	p.ifLost = nil
	x.Pool.Put(p.worker, false)
	p.worker, p.staleUpTo, p.unfit = nil, p.lastID, false
	p.deviceFaulted = false
}

func (p *proc) log() string {
	text := p.pastLog
	if p.worker != nil {
		text += p.worker.Log.Text()
	}
	return text[max(len(text)-worker.MaxLog, 0):]
}
