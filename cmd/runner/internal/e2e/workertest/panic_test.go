package workertest

import (
	"regexp"
	"strings"
	"testing"

	"scenariorunner/ops"
)

const wordsBug = "the declaration of test.panic panics"

var wordsPanic bool

type panicPlace string

func (panicPlace) Words() ([]string, map[string]string) {
	if wordsPanic {
		panic("the op gave up")
	}
	return []string{"check", "traits", "coordinate", "error", "part"}, nil
}

type panicArgs struct {
	In panicPlace `arg:"in" help:"Where."`
	// A value that only a run can give keeps the panic from the check.
	Size int64 `arg:"size" default:"1" help:"It panics unless this is 0."`
}

func (a panicArgs) panicIn(place panicPlace) {
	if a.In == place && a.Size != 0 {
		panic("the op gave up")
	}
}

var panicOp = &ops.Spec[panicArgs, ops.None]{
	Name: "test.panic", Help: "Panics in the runner's own process.",
	Check: func(a panicArgs) error {
		a.panicIn("check")
		return nil
	},
	Traits: func(a panicArgs) ops.Traits {
		a.panicIn("traits")
		return ops.Traits{}
	},
	Coordinate: func(co ops.Coordinator, a panicArgs) (ops.None, error) {
		a.panicIn("coordinate")
		if a.In == "error" {
			return ops.None{}, (*ops.Error)(nil)
		}
		done := make(chan bool)
		go func() {
			_, err := (*ops.Part[ops.None, ops.None])(nil).Call(co, "main", ops.None{})
			done <- err != nil
		}()
		<-done // The error is dropped, and the step must fail all the same.
		return ops.None{}, nil
	},
}

func TestAPanicInTheCheckIsADiagnostic(t *testing.T) {
	want := regexp.MustCompile(
		`^test.yaml:2:3: test.panic: the op's \w+ panicked at panic_test.go:\d+: the op gave up\n`)
	for _, place := range []string{"check", "traits"} {
		r := newRunner(t, "steps:\n- test.panic: {in: "+place+"}\n  error: [invalid, crash]", "check").endWith(2)
		if !want.Match(r.Console.Bytes()) {
			t.Errorf("in %s:\n%s", place, &r.Console)
		}
	}
}

func TestAPanicInADeclarationIsAnError(t *testing.T) {
	r := newRun(t, "steps: [assert: true]")
	r.Plant(wordsBug)
	if !strings.Contains(r.endWith(2).Console.String(), "runner: the declaration of an op panicked at panic_test.go:") {
		t.Error(&r.Console)
	}
}

func TestAPanicInARunFailsItsCaseAlone(t *testing.T) {
	r := newRun(t, `
matrix: {place: [check, traits, coordinate, error, part]}
xfail: {reason: excuses no panic}
steps:
  - {mem.alloc: {size: 1}, as: b}
  - {test.panic: {in: $(place), size: $(b.size)}, error: [ok, invalid, crash]}
---
steps: [mem.alloc: {size: 1}]
`, "-j", "1").endWith(1)
	record := r.Outcome()
	if len(record.Cases) != 6 || record.Cases[5].Status != "pass" {
		t.Fatalf("the run did not go on:\n%s", &r.Console)
	}
	want := regexp.MustCompile(`^test.panic: .* panicked at `)
	for _, c := range record.Cases[:5] {
		if c.Status != "fail" || c.Failure.Line != 6 || !want.MatchString(c.Failure.Message) {
			t.Errorf("%s is %s: %+v", c.ID, c.Status, c.Failure)
		}
	}
}
