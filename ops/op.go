// Package ops says what an op, a handle, a buffer and an error code are.
// Each family of ops is a sub-package that lists its own.
//
// An op is declared once, as a [Spec] over an argument struct and a result
// struct. The schema, the static checks and the reference come from that
// declaration.
//
// # Arguments
//
// A field is an argument if it is exported and has an `arg:"name"` tag. It is required
// unless it is an [Opt] or has a default. Its type is one of these:
//
//   - bool, int64, uint64 (which takes no bounds), float64, a string type or time.Duration
//   - [Size], [Number], [Data], [Address], [InputFile], [OutputFile] or a [Ref]
//   - a slice, a map from text to a scalar, or a struct of arguments
//   - an [Opt] of any of the above
//
// Further tags describe it:
//
//	help:"…"       what the argument is for
//	default:"…"    its value when left out, as a scenario would spell it
//	enum:"a,b"     the words allowed; a string type may implement [Enum] instead
//	min, max       inclusive bounds; min is 0 unless given
//	either:"g"     exactly one group of the struct's either fields must be given, whole
//	beside:"a,b"   this either field may also go with those, and is then no group
//	with:"name"    giving this argument needs that one too
//	kind:"a,b"     the handle kinds accepted, in place of the Ref's own
//	trust:"does x" the argument needs --trust, because it does x (a switch needs none to stay off)
//	is:"…"         a list of the words below, and of those under Effects
//
// These words of `is` say what an argument means to the engine:
//
//	released      success ends this handle
//	parent        the result ends when this handle does
//	followed      the op works in the processes of this [Linking] resource's ends, and in no other
//	force         this switch asks for [Call.ForceRelease]
//	distinct      `check` objects if two such arguments are one handle
//	expected      it says how a resource must end, so the resource's [Mismatch] is left to this step
//	shrinkable    shrink may lower this number
//	path          if this text is the relative name of a file, bundles carry that file
//	needed        beside path: the file must exist
//
// # Effects
//
// Further words of `is` say what an op does, so that shrink knows which steps a failure depends on.
// Without them it assumes the most: that an op reads and changes each handle that it takes, that
// its result reaches them all, and that an op with no handles may change anything in its process.
//
//	read          the op leaves this handle as it was
//	written       it changes this handle, in part or whole
//	overwritten   it leaves nothing of what this buffer held
//	shared        the result reaches what this handle does, as it does its parent's.
//	              A step's handles that are both written and shared also reach each other
//	peer          the result is a connection from its parent to this handle
//	channel       a message goes or comes by this connection, or comes to this end
//	sends, receives, peeks
//	              a step with this argument is one end of a message, or looks for one.
//	              Two ends agree in it, if it is an integer of the same name in both
//	mask          the bits of that integer that must agree
//	setup         it chooses how the op works, and not what a transfer delivers
//	canceled      the op gives up this request, if it is a receive that no message has matched
//	separate      with this argument the result is a new connection, and not the existing one to that peer
//	polled        with this argument the result works only during the steps that take it
//	program       this argument names a program that the op runs, and whose exit status it judges
//	waits         with this switch off its default, that program may outlast the step
//	signaled      the op sends this program a signal, which may explain how any later step ends
//	followed      the op works at the ends of this [Linking] resource, in whichever processes they lie
//	public        other steps can reach the result by this value, without its handle
//
// # Lists and unions
//
// Tags on a slice apply to its items. With `is:"single"`, one item may stand for a list of one.
// A slice of Refs also takes the name of a list of handles. A struct whose fields are tagged `or:""`
// in place of arg is a union: each field is an Opt, and the one that fits the
// form of the value (word, kind of handle, list or map) is set.
//
// # Shared kinds
//
// A type that several ops take or give may implement [Shared]. The reference then describes it once,
// and the ops refer to it by name. That changes neither the schema nor how a scenario writes the value.
//
// # Results
//
// A field is part of the result if it has a `result:"name"` tag, with a help
// tag beside it. Its type is bool, int64, uint64, float64, a string type, [Number], [Data], a
// nested result struct, a slice of any of those, or an Opt, which is absent when unset.
// Two names are special: "self" marks the Ref that the result stands for (a
// kind tag adds a second kind), and "each:ARG" marks a slice with one result
// for each item of that argument, which a scenario names by a list.
// A text that may be incomplete has a `cutif:"name"` tag: while that bool field
// is true, a scenario that reads the text gets an error.
package ops

import "reflect"

// Op is an op that scenarios can use. [*Spec] implements it.
type Op interface {
	Handler
	// Declaration tells the engine all that it must know about the op.
	Declaration() Declaration
}

// Handler is code that runs in a worker process. [*Spec] and [*Part] implement it.
type Handler interface {
	// Signature names the handler and the struct types that it takes and gives.
	Signature() Signature
	// Handle runs the handler. Both args and the result point to those structs.
	Handle(c Call, args any) (result any, err error)
}

// Signature describes a handler to both ends of the worker protocol.
type Signature struct {
	Name         string
	Args, Result reflect.Type
	// Waits says that the handler returns by itself at the step's deadline,
	// so that a timeout leaves its process running.
	Waits bool
}

// Traits are the facts about one use of an op that follow from its arguments.
type Traits struct {
	// Needs holds the step's requirements of the machine.
	Needs Needs
	// Uses lists further back ends that it needs. The program must have them: as those of
	// another op, as [Backend.Related] ones, or in its own list.
	Uses []*Backend
	// Posts says that the step only posts a request, so `error` is refused on it.
	Posts bool
	// SkipsDrain says that the step does not wait for pending transfers to the resources that it releases,
	// and so may cut them off: see [Draining].
	SkipsDrain bool
	// Omits names the result fields that this use lacks; "self" is the handle.
	Omits []string
	// DeviceFields, if set, names the result fields that are all that this use takes from
	// the device. An emulated one then marks the case only if the scenario reads one of them.
	DeviceFields []string
}

// AllNeeds gives Needs together with the use of the back ends in Uses.
func (t Traits) AllNeeds() Needs { return t.Needs.With(Using(t.Uses...)) }

// Spec declares an op with arguments A and result R. Exactly one of Run and
// Coordinate is set.
type Spec[A, R any] struct {
	// Name is the step's key, such as "mem.alloc".
	Name string
	// Help is one sentence. Notes may say more, for the reference.
	Help, Notes string
	// Uses lists the back ends that every use of the op needs. A program with the op has them too.
	Uses []*Backend
	// Needs holds the further requirements of every use of the op, such as [NeedDevice].
	Needs Needs
	// Traits adds what depends on the arguments. It is called before the run,
	// with empty handles. An argument not known until then holds, in turn, each
	// of its words, or else its zero value.
	Traits func(args A) Traits
	// Check refuses arguments that cannot go together: a mistake in the scenario,
	// unless the step expects [Invalid]. It is called as soon as all values are known. Of a handle it may
	// read only the Kind, which is "" if that is not known yet.
	Check func(args A) error
	// Trust names an argument whose value needs --trust, and says what it does, as the tag `trust` would.
	// It gives "" for none. It is called as Precheck is, and in the run.
	Trust func(args A) (argument, does string)
	// Foresee gives a stand-in for the result's handle, or nil, for `check` alone. It is called if all
	// arguments are known, with the Data of their files unless the op Streams,
	// and must not run or compile what they hold.
	Foresee func(args A) Resource
	// Precheck is a Check that only `check` calls, also while some scalars are unknown and so zero.
	// Get on a handle gives its stand-in, or else nil.
	Precheck func(args A) error
	// Predict gives the failure that the step is sure to have, for `check` alone. That refuses the step,
	// unless it has an `error` or may not run. It is called if all arguments are known and have passed
	// Check. Get on a handle is as in Precheck.
	Predict func(args A) error
	// Alone keeps other cases off the machine while a case with this op runs.
	Alone bool
	// Bench implies Alone, and reports the result's float64 fields as metrics.
	// Lower is better for a name that ends in "_us", higher for any other.
	Bench bool
	// Waits is as in [Signature].
	Waits bool
	// Streams says that the op reads its files by [InputFile.Open], so that no process need hold one whole.
	Streams bool
	// StartsProgram says that the op starts a program of the user's, which may load any of the case's libraries.
	StartsProgram bool
	// InMain says that a coordinating op's own process is main, wherever its handles live. So is its result's.
	InMain bool

	// Run handles the step in the worker where its handles live.
	Run func(c Call, args A) (R, error)
	// Coordinate handles the step in the runner's own process, by calling Parts
	// in workers. Its handles may live in two processes, and it cannot Get them.
	Coordinate func(co Coordinator, args A) (R, error)
	// Parts lists the handlers that Coordinate calls.
	Parts []Handler

	// Export writes a step as C, for `runner export`, which refuses an op without it. It is called with all
	// values known, and Get on a handle gives its [CHandle.StandIn]. An error from [Mistakef] names what
	// cannot be written, as in "device memory". Any other is the failure that the step would have.
	Export func(c CWriter, args A) error
}

// Declaration is a [Spec] without its type parameters. Its functions take and
// give pointers to the structs of the Signature, and are nil where the Spec's are.
type Declaration struct {
	Signature
	Help, Notes string
	// Needs includes the use of the back ends in Uses.
	Needs         Needs
	Uses          []*Backend
	Alone, Bench  bool
	Streams       bool
	StartsProgram bool
	InMain        bool
	Trust         func(args any) (argument, does string)
	Traits        func(args any) Traits
	Check         func(args any) error
	Foresee       func(args any) Resource
	Precheck      func(args any) error
	Predict       func(args any) error
	Coordinate    func(co Coordinator, args any) (any, error)
	Parts         []Handler
	Export        func(c CWriter, args any) error
}

// Signature implements [Handler].
func (s *Spec[A, R]) Signature() Signature {
	return Signature{Name: s.Name, Args: reflect.TypeFor[A](), Result: reflect.TypeFor[R](), Waits: s.Waits}
}

// Handle implements [Handler].
func (s *Spec[A, R]) Handle(c Call, args any) (any, error) {
	result, err := s.Run(c, *args.(*A))
	return &result, err
}

// Declaration implements [Op].
func (s *Spec[A, R]) Declaration() Declaration {
	d := Declaration{
		Signature:     s.Signature(),
		Help:          s.Help,
		Notes:         s.Notes,
		Needs:         s.Needs.With(Using(s.Uses...)),
		Uses:          s.Uses,
		Alone:         s.Alone || s.Bench,
		Bench:         s.Bench,
		Streams:       s.Streams,
		StartsProgram: s.StartsProgram,
		InMain:        s.InMain,
		Parts:         s.Parts,
	}
	if s.Traits != nil {
		d.Traits = func(args any) Traits { return s.Traits(*args.(*A)) }
	}
	if s.Check != nil {
		d.Check = func(args any) error { return s.Check(*args.(*A)) }
	}
	if s.Trust != nil {
		d.Trust = func(args any) (string, string) { return s.Trust(*args.(*A)) }
	}
	if s.Foresee != nil {
		d.Foresee = func(args any) Resource { return s.Foresee(*args.(*A)) }
	}
	if s.Precheck != nil {
		d.Precheck = func(args any) error { return s.Precheck(*args.(*A)) }
	}
	if s.Predict != nil {
		d.Predict = func(args any) error { return s.Predict(*args.(*A)) }
	}
	if s.Export != nil {
		d.Export = func(c CWriter, args any) error { return s.Export(c, *args.(*A)) }
	}
	if s.Coordinate != nil {
		d.Coordinate = func(co Coordinator, args any) (any, error) {
			result, err := s.Coordinate(co, *args.(*A))
			return &result, err
		}
	}
	return d
}

// None is the arguments or the result of an op that has none.
type None struct{}
