package python

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	native "scenariorunner/native/python"
	"scenariorunner/ops"
)

// worker is the only session of this process, which is a worker.
var worker session

// session holds a worker's interpreter, and all that the worker knows about it. It lasts from case to case.
type session struct {
	settings ops.Settings
	// interpreter is nil until it is needed. It is atomic, since any thread may stop it.
	interpreter atomic.Pointer[native.Interpreter]
	// deathSeen says that the interpreter's death has already been reported as a failure.
	deathSeen bool
	// packages holds a note for each package that the interpreter has imported, in any case.
	packages []ops.Note
	// current is nil until a case runs Python code, and after the end of that case.
	current *caseRecord
	// betweenCases says that the last case has ended, and only its resources are left to release.
	betweenCases bool
	// retired says that the worker serves no further case, and that its interpreter is to be left alone.
	retired bool

	lender
}

// caseRecord is what the session keeps about one case.
type caseRecord struct {
	// notes holds the notes that no handler has passed on yet.
	notes []ops.Note
	// unseen holds the failures that no step has reported yet, such as an exception in a thread.
	unseen []error
	// lentDeviceMemory says that Python has been given a buffer of the device, real or emulated.
	lentDeviceMemory bool
}

// living gives the interpreter, or nil if there is none or it has died.
func (s *session) living() *native.Interpreter {
	if p := s.interpreter.Load(); p != nil && p.Death() == nil {
		return p
	}
	return nil
}

// unseenDeath gives a failure if the interpreter has died during this case and no step has reported that.
func (s *session) unseenDeath() error {
	p := s.interpreter.Load()
	if p == nil || s.deathSeen || s.current == nil || p.Death() == nil {
		return nil
	}
	return s.failure(p.Death())
}

// open gives the interpreter. It starts one if there is none, or if the last has died.
func (s *session) open(c ops.Call) (*native.Interpreter, error) {
	s.betweenCases = false
	if p := s.living(); p != nil {
		return p, nil
	}
	if err := s.unseenDeath(); err != nil {
		s.deathSeen = true
		return nil, err
	}
	if dead := s.interpreter.Swap(nil); dead != nil {
		dead.Close()
	}

	path, err := native.Find(s.settings.Flag(backendName))
	if err != nil {
		// Under --launch, this worker may be on a machine that the probe has not checked for Python.
		return nil, ops.Lackingf("%v", err)
	}
	config := native.Config{Path: path, OnNotice: s.onNotice}
	if s.settings.OnGPU {
		config.GPU = &s.settings.GPU
	}
	p, err := native.Start(config, c.Deadline)
	if err != nil {
		return nil, err
	}
	s.interpreter.Store(p)
	s.deathSeen = false
	return p, nil
}

// onNotice records a file or a package for the case's bundle, or an exception in a thread or a task.
func (s *session) onNotice(notice native.Notice) {
	note := ops.Note{Topic: ops.UsedFile, Text: notice.File}
	if notice.Package != "" {
		note = ops.Note{Topic: ops.UsedPackage, Text: notice.Package}
		s.packages = append(s.packages, note)
	}
	switch {
	case s.current == nil: // No case is there to tell.
	case notice.Background != nil:
		s.current.unseen = append(s.current.unseen, s.failure(notice.Background))
	default:
		s.current.notes = append(s.current.notes, note)
	}
}

// ask sends a request that runs none of the user's code.
func (s *session) ask(c ops.Call, op string, with, result any) error {
	p, err := s.open(c)
	if err != nil {
		return err
	}
	return s.askOf(p, op, with, result, c.Deadline)
}

// askOf sends a request to an interpreter, and gives its error as a step's failure.
func (s *session) askOf(p *native.Interpreter, op string, with, result any, deadline func() time.Time) error {
	err := p.Ask(op, with, result, deadline)
	if err == nil {
		return nil
	}
	if _, died := errors.AsType[*native.Death](err); died {
		s.deathSeen = true
	}
	return s.failure(err)
}

// enter gives the interpreter, for running the user's code. The first call in a case starts the case's record,
// and adds the watch that reports failures which happen between steps.
func (s *session) enter(c ops.Call) (*native.Interpreter, error) {
	p, err := s.open(c)
	if err != nil || s.current != nil {
		return p, err
	}
	p.Poll() // Notices that have come since the last case must not count against this case.
	record := &caseRecord{notes: append([]ops.Note(nil), s.packages...)}
	s.current = record
	c.Watch(func() error { return s.firstUnseen(record) })
	return p, nil
}

// run sends a request that runs the user's code. An exception in the background fails it too.
func (s *session) run(c ops.Call, op string, with, result any) error {
	p, err := s.enter(c)
	if err != nil {
		return err
	}
	err = s.askOf(p, op, with, result, c.Deadline)

	record := s.current
	record.passNotes(c)
	if err == nil && len(record.unseen) > 0 {
		failure := ops.Classify(record.unseen[0])
		failure.Background = true
		record.unseen = record.unseen[1:]
		return failure
	}
	return err
}

func (r *caseRecord) passNotes(c ops.Call) {
	for _, note := range r.notes {
		c.Note(note)
	}
	r.notes = nil
}

// passLateNotes passes on what a thread has imported since the last Python step.
func (s *session) passLateNotes(c ops.Call) {
	if p := s.interpreter.Load(); p != nil && s.current != nil {
		p.Poll()
		s.current.passNotes(c)
	}
}

// firstUnseen is the case's watch. It gives the first failure that no step has reported, or nil.
// It also runs after endCase, when record is no longer the current record.
func (s *session) firstUnseen(record *caseRecord) error {
	if record != s.current {
		return cmp.Or(record.unseen...)
	}
	if p := s.interpreter.Load(); p != nil {
		p.Poll()
	}
	return cmp.Or(cmp.Or(record.unseen...), s.unseenDeath(), s.checkQuarantine())
}

// sendDrops has Python let go of the objects that have been released, so that their destructors run now.
func (s *session) sendDrops(c ops.Call) {
	p := s.living()
	if p == nil || s.current == nil || !p.HasDrops() {
		return
	}
	// Every request carries the pending drops, so an empty request is enough.
	// No step is to blame for a failure here, so the case's watch reports it.
	s.keepUnseen(s.askOf(p, "nothing", nil, nil, earlyDeadline(c)))
}

// earlyDeadline is for the end of a round or a case. There the runner kills a worker as soon as its time is up,
// so the worker gives up a little earlier, which leaves time to read the stacks of a destructor that hangs.
func earlyDeadline(c ops.Call) func() time.Time {
	const longestExamination = 4 * time.Second
	deadline := c.Deadline()
	early := deadline.Add(-min(time.Until(deadline)/4, longestExamination))
	return func() time.Time { return early }
}

func (s *session) keepUnseen(err error) {
	if err != nil {
		s.current.unseen = append(s.current.unseen, err)
	}
}

// endCase has Python drop all that it has of the case, while the case's buffers still exist.
func (s *session) endCase(c ops.Call) {
	s.betweenCases = true
	if s.current == nil {
		return
	}
	defer func() { s.current = nil }()
	s.passLateNotes(c)
	s.keepUnseen(s.unseenDeath())

	if p := s.living(); p != nil {
		var reusable bool
		s.keepUnseen(s.askOf(p, "end_case", nil, &reusable, earlyDeadline(c)))
		if !reusable {
			s.retired = true
			c.ServeNoLaterCase()
		}
	}
	s.keepUnseen(s.emptyQuarantine())
}

func (s *session) stop() {
	if p := s.interpreter.Load(); p != nil {
		p.Stop()
	}
}
