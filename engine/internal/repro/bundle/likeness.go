package bundle

import (
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// Likeness says how far a result agrees with the recorded failure.
type Likeness int

// The degrees of likeness. All between Unlike and Same are failures of the same step with the same code.
const (
	// Unlike says that the result is a pass, or another failure.
	Unlike Likeness = iota
	// OtherOutput says that the processes printed something else.
	OtherOutput
	// OtherLog says that only the errors differ which the libraries have logged, and the libraries differ too.
	OtherLog
	// OtherDetails says that the message or the stack differs.
	OtherDetails
	// Unproven says that nothing differs, but that another cause would look no different.
	Unproven
	// Same says that the recorded failure has come again.
	Same
)

// Comparison is a likeness, with its reason.
type Comparison struct {
	Likeness Likeness
	// Was and Now are the texts that differ. Either may be "".
	Was, Now string
	// Lacking says which evidence is lacking, under Unproven.
	Lacking string
}

// Replayed is a new run of a bundle's case.
type Replayed struct {
	Result results.Case
	Host   ops.Host
	// Logs holds the output of each process that printed any.
	Logs map[string]string
	// JudgesProgram says that the failed step runs a user's program, or depends on the result of one.
	JudgesProgram bool
	// Silent says that the failure is the end of a program which printed nothing.
	Silent bool
}

// Compare judges whether a new run has had the recorded failure again.
// Many causes share a step and a title, so the stack, the message and the output must agree too.
// The case's other failures must all come again.
func (b *Bundle) Compare(now Replayed) Comparison {
	first := b.compareFirst(now)
	if first.Likeness == Unlike {
		return first
	}
	for _, was := range b.Case.OtherFailures {
		if !slices.Contains(was.Context, results.EarlierAttempt) && !now.Result.HasFailure(was.Title) {
			return Comparison{Likeness: OtherDetails, Was: was.Message}
		}
	}
	return first
}

// compareFirst compares the first failure of a result with the recorded first failure.
func (b *Bundle) compareFirst(replayed Replayed) Comparison {
	result := replayed.Result
	was, now := secret.Hidden(b.Case.Failure), result.Failure // An earlier runner masked nothing.
	switch {
	case b.Case.Status != result.Status, (was == nil) != (now == nil):
		return Comparison{Likeness: Unlike}
	case was == nil:
		return Comparison{Likeness: Same}
	}

	// A crash or a hang is known by its title, at whatever step it shows.
	bothHaveStacks := was.Stack != nil && now.Stack != nil && was.Title != ""
	if bothHaveStacks && was.Title == now.Title {
		if was.Code == ops.Exception {
			return compareExceptions(was, now)
		}
		return compareUnnamedCode(was, now)
	}
	// Any other failure must be at the same step, with the same code.
	samePlace := was.Op == now.Op && was.File == now.File && was.Line == now.Line
	if !samePlace || was.Code != now.Code || was.Mistake != now.Mistake {
		return Comparison{Likeness: Unlike}
	}

	// A title that comes with rows names the kind of damage, in the same words under any library.
	if was.Rows != nil && was.Title != now.Title {
		return Comparison{Likeness: Unlike}
	}

	// Another library, or another release of the runner, may give one cause another title.
	sameLibraries := b.Case.Emulated == result.Emulated &&
		b.Case.Libraries.Same(b.Host, result.Libraries, replayed.Host) && stack.NamedAlike(was.Stack, now.Stack)
	titlesComparable := sameLibraries && was.Title != ""
	sameNativeError := was.Native != "" && was.Native == now.Native
	sameText := sameMessage(was, now) || was.PredatesRows(now) || !titlesComparable && sameNativeError
	// Two stacks with different titles agree only under other libraries, and if they blame the same function.
	stacksAgree := !bothHaveStacks || !sameLibraries && sameCulprit(was, now)
	switch {
	case sameText && stacksAgree:
		return b.compareOutput(replayed, sameLibraries)
	case titlesComparable && was.Title != now.Title:
		return Comparison{Likeness: Unlike}
	case bothHaveStacks:
		return Comparison{Likeness: OtherDetails, Was: was.Title, Now: now.Title}
	}
	return Comparison{Likeness: OtherDetails, Was: was.Message, Now: now.Message}
}

// compareExceptions tells apart two exceptions of one title by their words, since a function may raise several.
// The further lines of a message are a traceback, which changes with the version of the language.
func compareExceptions(was, now *results.Failure) Comparison {
	before, _, _ := strings.Cut(was.Message, "\n")
	after, _, _ := strings.Cut(now.Message, "\n")
	if gist(before) != gist(after) {
		return Comparison{Likeness: OtherDetails, Was: before, Now: after}
	}
	return Comparison{Likeness: Same}
}

// compareUnnamedCode tells apart two crashes of one title in code without names, which only an offset locates.
func compareUnnamedCode(was, now *results.Failure) Comparison {
	before, after := innermostOwn(was.Stack), innermostOwn(now.Stack)
	// The title of an assertion quotes it, which is evidence enough.
	located := was.Code == ops.Crash && !strings.Contains(was.Title, "`")
	if located && before.Function == "" && after.Function == "" && before.Offset != after.Offset {
		return Comparison{Likeness: OtherDetails, Was: before.String(), Now: after.String()}
	}
	return Comparison{Likeness: Same}
}

// innermostOwn gives the innermost frame that is not the system's.
func innermostOwn(frames []stack.Frame) stack.Frame {
	for _, frame := range frames {
		if !frame.System() {
			return frame
		}
	}
	return stack.Frame{}
}

// sameCulprit reports whether the titles of two stacks blame one function, as far as a stripped library can tell.
func sameCulprit(a, b *results.Failure) bool {
	if culprit(a) != "" && culprit(a) == culprit(b) {
		return true
	}
	return blamesCallerIn(a, b) || blamesCallerIn(b, a)
}

// blamesCallerIn reports whether a failure in a stripped library blames a function that is on another failure's stack.
// A stripped library has names only for its exported functions, so its title names a caller of the real culprit.
func blamesCallerIn(stripped, full *results.Failure) bool {
	name := culprit(stripped)
	if name == "" || innermostOwn(stripped.Stack).Function != "" {
		return false
	}
	return slices.ContainsFunc(full.Stack, func(frame stack.Frame) bool { return frame.Function == name })
}

// culprit gives the innermost function that a failure's title names, or "".
func culprit(f *results.Failure) string {
	title := strings.NewReplacer(",", " ", ": ", " ").Replace(f.Title) + " "
	for _, frame := range f.Stack {
		if frame.Function != "" && strings.Contains(title, " "+frame.Function+" ") {
			return frame.Function
		}
	}
	return ""
}
