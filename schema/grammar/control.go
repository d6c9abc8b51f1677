package grammar

import (
	"time"

	"scenariorunner/ops"
)

// RepeatArgs are the arguments of repeat.
type RepeatArgs struct {
	Times ops.Opt[int64]         `arg:"times" either:"times" is:"shrinkable" help:"How many rounds to run."`
	For   ops.Opt[time.Duration] `arg:"for" either:"for" help:"How long to go on starting rounds."`
	Until ops.Opt[Condition]     `arg:"until" is:"enough" help:"Stops once this is true. It is tested after each round, and sees the round's names. Without times or for it polls, and the step's timeout, or else the scenario's, is the limit. Beside them, never coming true is mismatch, unless the scenario reads met."`
	Index ops.Opt[Name]          `arg:"index" help:"A name for the round's number, from 0."`
	Keep  bool                   `arg:"keep" default:"false" help:"Keeps what each round made, where it would be released."`
	Steps Steps                  `arg:"steps" help:"The steps of one round."`
}

// RepeatResult is the result of repeat.
type RepeatResult struct {
	Rounds int64   `result:"rounds" help:"How many rounds ran."`
	Met    bool    `result:"met" help:"Whether until came true."`
	P50    float64 `result:"p50_us" help:"The median time of a round, with the release of what it made."`
	P99    float64 `result:"p99_us" help:"The time that 99% of the rounds kept to."`
}

type metricArgs struct {
	Lower  ops.Opt[map[Name]float64] `arg:"lower" min:"-9223372036854775808" help:"Figures that are better when lower, by name."`
	Higher ops.Opt[map[Name]float64] `arg:"higher" min:"-9223372036854775808" help:"Figures that are better when higher."`
}

// IncludeArgs are the arguments of include.
type IncludeArgs struct {
	File string                  `arg:"file" help:"The file, relative to this one."`
	With ops.Opt[map[Name]Value] `arg:"with" help:"Values and handles to pass in, by name."`
}

// The ops that work on names or hold steps. They have no handler: the engine's plan gives them their meaning.
var (
	Assert = newAssertOp()
	Repeat = control(&ops.Spec[RepeatArgs, RepeatResult]{
		Name: "repeat",
		Help: "Runs steps in rounds.",
		Notes: "Names made in a round end with it, and so does what it allocated. " +
			"Pending requests and their buffers, connections and a workspace's scratch outlive it.",
	})
	Include = control(&ops.Spec[IncludeArgs, ops.None]{
		Name: "include",
		Help: "Runs the steps of another file.",
		Notes: "With `as: link`, the names that the file makes become `link.NAME`; without, they join this file's. " +
			"The file's own vars are defaults for `with`.",
	})
	Block = control(&ops.Spec[Steps, ops.None]{
		Name: "steps",
		Help: "Runs steps as one block, for the keys beside it to cover.",
		Notes: "With `as: b`, the names that it makes become `b.NAME`, and may hide those around it; " +
			"without, they end with the block. What it made stays.",
	})
	Let = control(&ops.Spec[map[Name]Value, ops.None]{
		Name: "let",
		Help: "Names values or handles for the later steps of its block.",
		Notes: "An unquoted word that names a result stands for that result, in lists and maps too. " +
			"Each entry sees those above it.",
	})
	Metric = control(&ops.Spec[metricArgs, ops.None]{
		Name:  "metric",
		Help:  "Puts figures into reports and baselines, under the name in its `as`.",
		Bench: true,
	})
)

// ControlOps lists the ops that every program has, in the order of the reference.
var ControlOps = []*Op{
	Assert, newSleepOp(), Repeat, Include, Block, Let, Metric,
	newKillOp(), newExitOp(), newLogOp(), newUsageOp(),
}

// control describes an op of the engine's own.
func control(spec ops.Op) *Op {
	op := newOp(spec)
	op.Control = true
	return op
}

func newAssertOp() *Op {
	op := control(&ops.Spec[[]Condition, ops.None]{
		Name:  "assert",
		Help:  "Fails unless every expression is true.",
		Notes: "A failure shows the value of each name in the expression.",
	})
	op.Args.Single = true
	return op
}
