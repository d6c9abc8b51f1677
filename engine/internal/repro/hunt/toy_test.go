package hunt_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/optest"
)

func TestMain(m *testing.M) {
	program := cli.Program{
		Ops:      []ops.Op{toyOp, puzzleOp},
		Backends: []*ops.Backend{cuda.Backend, brokenBackend, stackBackend},
	}
	optest.Main(m, program, nil)
}

// toyBackend is the default target. It draws the variables that DRAWN names.
var toyBackend = &ops.Backend{
	Name:    "toy",
	Flags:   []ops.Flag{{Name: "toy", Help: "use the toy under `DIR`", Installs: true}},
	Prefix:  "TOY_",
	Tunable: func(name, _ string) bool { return strings.HasPrefix(name, "TOY_") },
	Hunter: &ops.Hunter{
		Ask: &ops.Part[ops.None, ops.Description]{
			Name: "probe/toy",
			Run: func(ops.Call, ops.None) (ops.Description, error) {
				return ops.Description{Text: os.Getenv("DRAWN")}, nil
			},
		},
		New: newToy,
	},
}

// brokenBackend is a library that is installed and does not work. It must stop no hunt but its own.
var brokenBackend = &ops.Backend{
	Name:   "broken",
	Probe:  func(ops.Call) (ops.Finding, error) { return ops.Finding{}, errors.New("it does not load") },
	Hunter: &ops.Hunter{New: newToy},
}

type toyArgs struct {
	Verb string `arg:"verb" help:"What to do."`
}

var toyOp = &ops.Spec[toyArgs, ops.None]{
	Name:  "toy.do",
	Help:  "Does something with a toy library.",
	Waits: true,
	Uses:  []*ops.Backend{toyBackend},
	Run:   func(c ops.Call, args toyArgs) (ops.None, error) { return ops.None{}, play(c, args.Verb) },
}

// play is the toy library. It has two bugs: "poke" gives wrong data
// under TOY_A and TOY_B together, and "pull" fails under TOY_C.
func play(c ops.Call, verb string) error {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	switch {
	case verb == "pretend":
		c.MarkEmulated()
	case verb == "scribble": // It does damage that no step sees.
		c.Watch(func() error { return ops.Errorf(ops.Mismatch, "a damaged guard") })
		ops.Hold(c, &scribbled{}, ops.Lifetime{})
	case verb == "blunder":
		return ops.Mistakef("verb", "no such verb")
	case isSet("TOY_D"): // The library refuses this setting.
		return ops.Errorf(ops.Unsupported, "no such setting")
	case verb == "poke" && isSet("TOY_A") && isSet("TOY_B"):
		return ops.Errorf(ops.Mismatch, "wrong data")
	case verb == "pull" && isSet("TOY_C"):
		return ops.Errorf(ops.PeerLost, "lost")
	case verb == "once": // It fails only while the file that FUSE names is there.
		if err := os.Remove(os.Getenv("FUSE")); err == nil {
			return ops.Errorf(ops.Mismatch, "a rare one")
		}
	case verb == "wait" && isSet("TOY_SLOW") && time.Until(c.Deadline()) < 6*toyTimeout:
		return ops.Errorf(ops.Timeout, "not yet")
	case verb == "wait" && isSet("TOY_STUCK"):
		return ops.Errorf(ops.Timeout, "never")
	}
	return nil
}

type scribbled struct{ _ byte }

func (*scribbled) Kind() ops.Kind { return "scribbled" }
func (*scribbled) Release() error { return nil }

const toyTimeout = time.Minute

// toyGenerator sets each of some variables to 1 in half of its cases.
type toyGenerator struct{ names []string }

func newToy(d ops.Description, _ ops.Host, allowed func(name, value string) bool) (ops.Generator, error) {
	var g toyGenerator
	for name := range strings.FieldsSeq(d.Text) {
		if allowed(name, "1") {
			g.names = append(g.names, name)
		}
	}
	return g, nil
}

func (toyGenerator) Version() string                              { return "1" }
func (toyGenerator) Timeout() time.Duration                       { return toyTimeout }
func (toyGenerator) Trait(v ops.Variable) string                  { return v.Name + "=" + v.Value }
func (toyGenerator) Clue(ops.Symptom) string                      { return "" }
func (toyGenerator) Refused(s ops.Symptom, _ []ops.Variable) bool { return s.Code == ops.Unsupported }

func (g toyGenerator) Variables(r *rand.Rand) []ops.Variable {
	var drawn []ops.Variable
	for _, name := range g.names {
		if r.IntN(2) == 0 {
			drawn = append(drawn, ops.Variable{Name: name, Value: "1"})
		}
	}
	return drawn
}

func (toyGenerator) Program(r *rand.Rand, _ []ops.Variable) ops.Program {
	verbs := []string{"poke", "pull", "wait", "rest", "rest"}
	r.Shuffle(len(verbs), func(i, j int) { verbs[i], verbs[j] = verbs[j], verbs[i] })
	return toyProgram{op: "toy.do", verbs: verbs}
}

// toyProgram calls an op with the verb "start", and then with each of its verbs.
type toyProgram struct {
	op    string
	verbs []string
}

func (toyProgram) Procs() []string        { return nil }
func (toyProgram) Simpler() []ops.Program { return nil }
func (p toyProgram) Len() int             { return len(p.verbs) }

func (p toyProgram) Without(from, to int) ops.Program {
	p.verbs = slices.Concat(p.verbs[:from], p.verbs[to:])
	return p
}

func (p toyProgram) Text() string {
	text := "steps:\n"
	for _, verb := range slices.Concat([]string{"start"}, p.verbs) {
		text += fmt.Sprintf("  - %s: {verb: %s}\n", p.op, verb)
	}
	return text
}
