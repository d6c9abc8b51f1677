package python

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	native "scenariorunner/native/python"
	"scenariorunner/ops"
)

// worker is this process's session.
var worker session

// session is a worker's use of Python.
type session struct {
	settings ops.Settings
	// interpreter is nil until it is needed. It is atomic, since any thread may stop it.
	interpreter atomic.Pointer[native.Interpreter]
	// deathSeen says that a failure has told of the interpreter's end.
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
	// unseen holds the failures that no step has seen.
	unseen []error
	// lentGPUMemory says that Python has been given a buffer that is not in the host's memory.
	lentGPUMemory bool
}

// living gives the interpreter, or nil if there is none or it has died.
func (s *session) living() *native.Interpreter {
	if p := s.interpreter.Load(); p != nil && p.Death() == nil {
		return p
	}
	return nil
}

// unseenDeath gives the end of an interpreter that has died during this case without a step's noticing, or nil.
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
		// No probe has seen the machine of a launched process.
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

func (s *session) onNotice(notice native.Notice) {
	note := ops.Note{Topic: ops.UsedFile, Text: notice.File}
	if notice.Package != "" {
		note = ops.Note{Topic: ops.UsedPackage, Text: notice.Package}
		s.packages = append(s.packages, note)
	}
	switch {
	case s.current == nil:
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

// enter readies the session for the user's code. From then on, the case learns of failures in the background.
func (s *session) enter(c ops.Call) (*native.Interpreter, error) {
	p, err := s.open(c)
	if err != nil || s.current != nil {
		return p, err
	}
	p.Poll() // Whatever has come since the last case is not this one's.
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
	for _, note := range record.notes {
		c.Note(note)
	}
	record.notes = nil
	if err == nil && len(record.unseen) > 0 {
		err = record.unseen[0]
		record.unseen = record.unseen[1:]
	}
	return err
}

// firstUnseen gives a failure of a case that no step has seen, or nil.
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
func (s *session) sendDrops(c ops.Call) error {
	p := s.living()
	if p == nil || s.current == nil || !p.HasDrops() {
		return nil
	}
	// No step is to blame for a failure here, so the case's watch reports it.
	s.keepUnseen(s.askOf(p, "nothing", nil, nil, earlyDeadline(c)))
	return nil
}

// earlyDeadline is for the end of a round or a case. There the runner kills a worker as soon as its time is up,
// so a destructor that hangs must be examined before then.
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
	if p := s.interpreter.Load(); p != nil {
		p.Poll()
	}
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
