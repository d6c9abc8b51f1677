package optest

import (
	"fmt"
	"io"
	"reflect"
	"sync/atomic"
	"time"

	"scenariorunner/engine"
	"scenariorunner/native/device"
	"scenariorunner/native/emulated"
	"scenariorunner/ops"
)

// T is the part of a test, a benchmark or a property that [Local] needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Local runs handlers in the test's own process, on a worker's own table of
// handles, for tests that look at what no scenario can see. It is both the
// [ops.Call] and the [ops.Coordinator]. A test may change its fields.
type Local struct {
	T
	engine.Table
	// On is the device, an emulated one at first.
	On     device.Device
	Chosen ops.Settings
	// Timeout is the limit for each later step.
	Timeout time.Duration

	started time.Time
	seed    uint64
	notes   ops.Notes
}

// locals names each Local's process, so that none takes another's handle for its own.
var locals atomic.Int64

// NewLocal starts a case that ends with the test. That fails if a release does,
// as for a broken guard, or if device memory is still allocated.
func NewLocal(t T) *Local {
	d := emulated.Open()
	table := engine.NewTable(fmt.Sprint("local", locals.Add(1)))
	l := &Local{T: t, Table: table, On: d, Timeout: time.Minute, started: time.Now(), notes: ops.Notes{}}
	available := func() int64 {
		n, err := d.Available()
		l.Must(err)
		return n
	}
	before := available()
	t.Cleanup(func() {
		l.Must(l.End())
		if leaked := before - available(); leaked != 0 {
			t.Fatalf("%d bytes of device memory leaked", leaked)
		}
	})
	return l
}

// Must fails the test on an error.
func (l *Local) Must(err error) {
	l.Helper()
	if err != nil {
		l.Fatalf("%v", err)
	}
}

// Try runs an op as one step. The arguments get neither their defaults nor the op's Check.
func Try[A, R any](l *Local, op *ops.Spec[A, R], args A) (result R, err error) {
	l.started = time.Now()
	if op.Coordinate != nil {
		return op.Coordinate(l, args)
	}
	err = l.Invoke("", op, &args, &result)
	return result, err
}

// Do is Try for a step that must succeed.
func Do[A, R any](l *Local, op *ops.Spec[A, R], args A) R {
	l.Helper()
	result, err := Try(l, op, args)
	if err != nil {
		l.Fatalf("%s: %v", op.Name, err)
	}
	return result
}

// Invoke implements [ops.Coordinator]. Every process is this one.
func (l *Local) Invoke(_ string, h ops.Handler, args, result any) error {
	got, err := l.Handle(l, h, args)
	if got != nil {
		reflect.ValueOf(result).Elem().Set(reflect.ValueOf(got).Elem())
	}
	return err
}

// Note implements [ops.Call].
func (l *Local) Note(n ops.Note) { l.notes.Add(n) }

// Notes implements [ops.Coordinator].
func (l *Local) Notes(topic string) []ops.Note { return l.notes[topic] }

// Create implements [ops.Coordinator]. It fails: test an op that writes files with [Run].
func (l *Local) Create(ops.OutputFile) (io.WriteCloser, error) {
	return nil, ops.Errorf(ops.Unsupported, "a local case has no --out")
}

// errNoScenario is the answer to all that a coordinator asks about a scenario's files.
var errNoScenario = ops.Errorf(ops.Unsupported, "a local case has no scenario, and so no files")

// Read implements [ops.Files]. It fails: test an op that uses files with [Run].
func (*Local) Read(string) ([]byte, error) { return nil, errNoScenario }

// Folder implements [ops.Files]. It fails, as Read does.
func (*Local) Folder() (string, error) { return "", errNoScenario }

// Scratch implements [ops.Files]. It fails, as Read does.
func (*Local) Scratch(string) (string, error) { return "", errNoScenario }

// Origin implements [ops.Files].
func (*Local) Origin(argument string) (file string, line int) { return argument, 1 }

// ServeNoLaterCase implements [ops.Call].
func (*Local) ServeNoLaterCase() {}

// Watch implements [ops.Call]. The check never runs, since a local case always releases its resources.
func (*Local) Watch(func() error) ops.Watcher { return idleWatcher{} }

type idleWatcher struct{}

func (idleWatcher) CheckNow() {}
func (idleWatcher) Stop()     {}

// Installs implements [ops.Call]. A local case has no back ends.
func (*Local) Installs() []ops.Install { return nil }

// Settings implements [ops.Call].
func (l *Local) Settings() ops.Settings { return l.Chosen }

// Deadline implements [ops.Call].
func (l *Local) Deadline() time.Time { return l.started.Add(l.Timeout) }

// Device implements [ops.Call].
func (l *Local) Device() (device.Device, error) { return l.On, nil }

// Seed implements [ops.Call].
func (l *Local) Seed() uint64 {
	l.seed += 1<<32 + 1
	return l.seed
}

// MarkEmulated implements [ops.Call].
func (*Local) MarkEmulated() {}

// SetElapsed implements [ops.Call].
func (*Local) SetElapsed(time.Duration) {}

// Poll implements [ops.Pacer].
func (l *Local) Poll(round func() (bool, error)) (bool, error) {
	for {
		if done, err := round(); done || err != nil || time.Now().After(l.Deadline()) {
			return done, err
		}
	}
}

// Aside implements [ops.Pacer].
func (*Local) Aside(_ time.Duration, work func()) { work() }

// Borrow implements [ops.Pacer]. A local case has no process that could be away.
func (*Local) Borrow(_ []ops.Handle, work func()) ops.Presence {
	work()
	return ops.Present
}

// NamesResult implements [ops.Coordinator].
func (*Local) NamesResult() bool { return true }
