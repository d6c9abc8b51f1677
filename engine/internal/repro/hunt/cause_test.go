package hunt

import (
	"testing"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
	"scenariorunner/native/stack"
	"scenariorunner/ops"
)

// fakeGenerator takes a variable's value for the end of its trait, and a failure's message for its clue.
type fakeGenerator struct{ ops.Generator }

func (fakeGenerator) Trait(v ops.Variable) string { return v.Name + " " + v.Value }
func (fakeGenerator) Clue(s ops.Symptom) string   { return s.Message }

// causeUnder gives the cause of a failure that needs some variables.
func causeUnder(failure results.Failure, variables ...ops.Variable) cause {
	out := &outcome{}
	out.target = &target{Generator: fakeGenerator{}, backends: machine.NewSet(nil)}
	out.variables = variables
	out.result.Failure = &failure
	return out.cause()
}

// crashIn gives a crash whose frames are all inlined into the last.
func crashIn(functions ...string) results.Failure {
	failure := results.Failure{Code: ops.Crash, Title: "crash: SIGSEGV in " + functions[0]}
	for i, function := range functions {
		frame := stack.Frame{Library: "libtoy.so", Function: function, Inlined: i < len(functions)-1}
		failure.Stack = append(failure.Stack, frame)
	}
	return failure
}

func TestWhichFailuresAreOfOneCause(t *testing.T) {
	var (
		aHigh = ops.Variable{Name: "A", Value: "high"}
		aLow  = ops.Variable{Name: "A", Value: "low"}
		bHigh = ops.Variable{Name: "B", Value: "high"}
		bLow  = ops.Variable{Name: "B", Value: "low"}
		cLow  = ops.Variable{Name: "C", Value: "low"}

		timeout       = results.Failure{Code: ops.Timeout, Title: "timeout: no end"}
		otherTimeout  = results.Failure{Code: ops.Timeout, Title: "timeout: no end, with a message here"}
		loggedTimeout = results.Failure{Code: ops.Timeout, Title: "timeout: no end", Message: "w.c:7"}
		loggedLoss    = results.Failure{Code: ops.PeerLost, Title: "peer_lost: gone", Message: "w.c:7"}
		mismatch      = results.Failure{Code: ops.Mismatch, Title: "mismatch: other data"}
		truncated     = results.Failure{Code: ops.Truncated, Title: "truncated: too long"}
		// The word "in" of this title names no place in the code.
		killed = results.Failure{Code: ops.Crash, Title: "crash: the program plug in was killed by SIGKILL"}
	)
	tests := []struct {
		a, b cause
		same bool
	}{
		{causeUnder(crashIn("f"), aHigh), causeUnder(crashIn("f"), bLow), true},
		{causeUnder(crashIn("f"), aHigh), causeUnder(timeout, aHigh, bLow), true},
		{causeUnder(timeout, aHigh, bLow), causeUnder(timeout, aHigh, cLow), true},
		{causeUnder(timeout, aHigh), causeUnder(timeout, aLow), true},
		{causeUnder(crashIn("f", "h"), aHigh), causeUnder(crashIn("g", "h"), aLow), true},
		{causeUnder(loggedTimeout, aLow), causeUnder(loggedLoss, bLow), true},
		{causeUnder(mismatch), causeUnder(truncated), true},
		{causeUnder(timeout, aHigh), causeUnder(timeout, bHigh), false},
		{causeUnder(crashIn("f"), aHigh), causeUnder(crashIn("g"), aLow), false},
		{causeUnder(mismatch), causeUnder(mismatch, aHigh), false},
		{causeUnder(crashIn("f")), causeUnder(crashIn("g")), false},
		{causeUnder(otherTimeout), causeUnder(timeout), false},
		{causeUnder(killed, aHigh), causeUnder(killed, bHigh), false},
	}
	for _, test := range tests {
		if test.a.explains(test.b) != test.same || test.b.explains(test.a) != test.same {
			t.Errorf("%q and %q: want one cause to be %v", test.a.title(), test.b.title(), test.same)
		}
	}

	const want = "timeout: no end, after an error at w.c:7, with A high and B low"
	if got := causeUnder(loggedTimeout, bLow, aHigh).title(); got != want {
		t.Errorf("the title is %q, want %q", got, want)
	}
}
