package hunt_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// The toy library has two bugs: "poke" gives wrong data under TOY_A and TOY_B together, and "pull" fails under TOY_C.
// It refuses TOY_D. "wait" is only slow under TOY_SLOW, and never ends under TOY_STUCK. "once" fails while the file FUSE is there.
// "scribble" does damage that no step sees, and "blunder" is an error of the scenario.
type toyArgs struct {
	Verb string `arg:"verb" help:"What to do."`
}

var toyOp = &ops.Spec[toyArgs, ops.None]{
	Name: "toy.do", Help: "Does something with a toy library.", Waits: true,
	Uses: []*ops.Backend{{
		Name: "toy", Prefix: "TOY_", Tunable: func(name, _ string) bool { return strings.HasPrefix(name, "TOY_") },
		Hunter: &ops.Hunter{
			Ask: &ops.Part[ops.None, ops.Description]{Name: "probe/toy", Run: func(ops.Call, ops.None) (ops.Description, error) {
				return ops.Description{Text: os.Getenv("DRAWN")}, nil
			}},
			New: func(d ops.Description, h ops.Host, _ func(name, value string) bool) (ops.Generator, error) {
				return toy(slices.DeleteFunc(strings.Fields(d.Text), func(name string) bool { return h.Variables()[name] != "" })), nil
			},
		},
	}},
	Run: func(c ops.Call, a toyArgs) (ops.None, error) {
		set := func(name string) bool { return os.Getenv("TOY_"+name) != "" }
		switch {
		case a.Verb == "pretend":
			c.MarkEmulated()
		case a.Verb == "scribble":
			ops.Watch(c, func() error { return ops.Errorf(ops.Mismatch, "a damaged guard") })
			ops.Hold(c, &scribbled{}, ops.Lifetime{})
		case a.Verb == "blunder":
			return ops.None{}, ops.Mistakef("verb", "no such verb")
		case set("D"):
			return ops.None{}, ops.Errorf(ops.Unsupported, "no such setting")
		case a.Verb == "poke" && set("A") && set("B"):
			return ops.None{}, ops.Errorf(ops.Mismatch, "wrong data")
		case a.Verb == "once" && os.Remove(os.Getenv("FUSE")) == nil:
			return ops.None{}, ops.Errorf(ops.Mismatch, "a rare one")
		case a.Verb == "pull" && set("C"):
			return ops.None{}, ops.Errorf(ops.PeerLost, "lost")
		case a.Verb == "wait" && set("SLOW") && time.Until(c.Deadline()) < 6*toy(nil).Timeout():
			return ops.None{}, ops.Errorf(ops.Timeout, "not yet")
		case a.Verb == "wait" && set("STUCK"):
			return ops.None{}, ops.Errorf(ops.Timeout, "never")
		}
		return ops.None{}, nil
	},
}

type scribbled struct{ _ byte }

func (*scribbled) Kind() ops.Kind { return "scribbled" }
func (*scribbled) Release() error { return nil }

// toy holds the names that it may draw.
type toy []string

func (toy) Version() string             { return "toy 1" }
func (toy) Timeout() time.Duration      { return time.Minute }
func (toy) Trait(v ops.Variable) string { return v.Name + "=" + v.Value }

func (toy) Clue(ops.Symptom) string { return "" }

func (toy) Refused(s ops.Symptom, _ []ops.Variable) bool { return s.Code == ops.Unsupported }

func (t toy) Variables(r *rand.Rand) (drawn []ops.Variable) {
	for _, name := range t {
		if r.IntN(2) == 0 {
			drawn = append(drawn, ops.Variable{Name: name, Value: "1"})
		}
	}
	return drawn
}

func (toy) Program(r *rand.Rand, _ []ops.Variable) ops.Program {
	verbs := toyProgram{"poke", "pull", "wait", "rest", "rest"}
	r.Shuffle(len(verbs), func(i, j int) { verbs[i], verbs[j] = verbs[j], verbs[i] })
	return verbs
}

type toyProgram []string

func (toyProgram) Procs() []string        { return nil }
func (toyProgram) Simpler() []ops.Program { return nil }
func (p toyProgram) Len() int             { return len(p) }

func (p toyProgram) Without(from, to int) ops.Program {
	return slices.Delete(slices.Clone(p), from, to)
}

func (p toyProgram) Text() string {
	text := "steps:\n  - toy.do: {verb: start}\n"
	for _, verb := range p {
		text += fmt.Sprintf("  - toy.do: {verb: %s}\n", verb)
	}
	return text
}

func TestMain(m *testing.M) { optest.Main(m, cli.Program{Ops: []ops.Op{toyOp}}, nil) }
