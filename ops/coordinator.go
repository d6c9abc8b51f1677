package ops

import (
	"io"
	"reflect"
)

// Coordinator is a coordinating op's view of the running step.
// Calls to different processes may run at once; calls to one take turns.
type Coordinator interface {
	Files
	Pacer
	// Invoke runs h in the named process, or for "" in the step's own. Use [Part.Call], which is typed.
	Invoke(proc string, h Handler, args, result any) error
	// Notes gives the case's latest notes on a topic, from all its processes, as [Notes] keeps them.
	Notes(topic string) []Note
	// Ends gives the ends of a [Linking] resource that the step takes by an argument tagged `is:"followed"`.
	Ends(link Handle) []Handle
	// NamesResult reports whether the step has an `as`. If it has none, no later step can take a handle that it gives.
	NamesResult() bool
	// Create opens a file under --out for writing, and makes its folders. It replaces
	// the old one when it is closed. If a write fails, or the step fails with it open, the old one stays.
	Create(file OutputFile) (io.WriteCloser, error)
}

// Part is the share of a coordinating op that runs in one worker. A and R
// travel by encoding/gob and need no tags. The Refs in A, at any depth, are
// resolved as an op's are.
type Part[A, R any] struct {
	// Name is unique among all ops and parts, such as "compare/digest".
	Name string
	// Waits is as in [Signature].
	Waits bool
	Run   func(c Call, args A) (R, error)
}

// Call runs the part in the named process, within the step's time limit.
func (p *Part[A, R]) Call(co Coordinator, proc string, args A) (R, error) {
	var result R
	err := co.Invoke(proc, p, &args, &result)
	return result, err
}

// Signature implements [Handler].
func (p *Part[A, R]) Signature() Signature {
	return Signature{Name: p.Name, Args: reflect.TypeFor[A](), Result: reflect.TypeFor[R](), Waits: p.Waits}
}

// Handle implements [Handler].
func (p *Part[A, R]) Handle(c Call, args any) (any, error) {
	result, err := p.Run(c, *args.(*A))
	return &result, err
}
