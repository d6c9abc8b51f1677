package ops

// CWriter receives the C that [Spec.Export] writes for one step, for `runner export`.
//
// In its formats each verb is %v. A [Handle] gives its variable, which is a pointer; a string
// gives a literal, whatever it holds; a [CExpr] stands as it is; and a slice gives its items with commas.
type CWriter interface {
	// Use lets the program have a library, with the lines that need these features.
	Use(library *CLibrary, features ...string)
	// Declare gives the step's result a handle.
	Declare(h CHandle) Handle
	// Expr makes a part of a statement.
	Expr(format string, args ...any) CExpr
	// Do adds a statement, which runs on the thread of a handle.
	// For the zero Handle, it runs on the first thread of the step's process.
	Do(on Handle, format string, args ...any)
	// AtEnd adds a statement for when a handle ends with its round or the case.
	AtEnd(of Handle, phase CPhase, on Handle, format string, args ...any)
	// Gives says what a field of the result holds: a value as expressions see it, or a [CExpr]
	// of an integer or a list of them, which is read after the last statement. `expect` refuses any other field.
	Gives(field string, value any)
}

// CExpr is C that a [CWriter] takes as it is. It must never hold a scenario's text.
type CExpr string

// CLibrary is the C that the steps of a family call.
type CLibrary struct {
	// Source is definitions with blank lines between them, and none inside. A program has the static
	// functions, the variables and the macros that it reaches, and all else. Lines between
	// `#if USES_FEATURE` and its `#else` or `#endif` are there only with that feature. Any other
	// conditional is left to the compiler, for which USES_FEATURE is defined if the feature is in use.
	// The source may call the functions of engine/internal/repro/export/c/runtime.c.
	Source string
	// Needs lists the libraries that it calls.
	Needs []*CLibrary
	// Link holds the compiler's flags, such as "-lm".
	Link []string
	// Locate, if set, gives the compiler's flags that build against the install in a machine's record, and load it.
	Locate func(h Host) ([]string, error)
	// Variables are set in every process. A case that wants other values is refused.
	Variables map[string]string
}

// CHandle describes the variable of a handle.
type CHandle struct {
	// Type is the name of its C type.
	Type string
	// Shared puts the thing itself in memory that all processes see. Otherwise the step assigns a pointer.
	Shared bool
	// OwnThread gives it a thread. Otherwise it has that of On, as in [CWriter.Do].
	OwnThread bool
	On        Handle
	// StandIn is the resource that [Ref.Get] gives to the Export of later steps.
	StandIn Resource
}

// CPhase orders the statements at an end. Within one, the newest handle comes first.
type CPhase uint8

// The phases.
const (
	// CDrain waits for pending transfers, as [Draining] does. It also comes before a step that releases the
	// handle, or a handle that it lies within, unless that step uses force or has [Traits.SkipsDrain].
	CDrain CPhase = iota
	// CSettle is as [Activity.Settle]. It alone still comes after a step has released the handle.
	CSettle
	CClose
	CFree
	// CSweep comes only at the end of the case, and only for a handle of a round.
	CSweep
)
