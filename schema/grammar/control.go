package grammar

import (
	"time"

	"scenariorunner/ops"
)

// RepeatArgs are the arguments of repeat.
type RepeatArgs struct {
	Times ops.Opt[int64]         `arg:"times" either:"times" is:"shrinkable" help:"How many rounds to run."`
	For   ops.Opt[time.Duration] `arg:"for" either:"for" help:"Starts new rounds until this much time has passed."`
	Until ops.Opt[Condition]     `arg:"until" is:"enough" help:"Stops once this is true. It is tested after each round, and sees the round's names. Alone, it polls until the step's timeout, or else the scenario's. With times or for, the step fails with mismatch if it never becomes true, unless the scenario reads met."`
	Index ops.Opt[Name]          `arg:"index" help:"A name for the round's number, from 0."`
	Keep  bool                   `arg:"keep" default:"false" help:"Keeps each round's resources instead of releasing them."`
	Steps Steps                  `arg:"steps" help:"The steps of one round."`
}

// RepeatResult is the result of repeat.
type RepeatResult struct {
	Rounds int64   `result:"rounds" help:"How many rounds ran."`
	Met    bool    `result:"met" help:"Whether until became true."`
	P50    float64 `result:"p50_us" help:"The median time of a round, including the release of its resources."`
	P99    float64 `result:"p99_us" help:"The 99th percentile of the time of a round."`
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
		Notes: "When a round ends, its names go out of scope and its resources are released. Pending requests with " +
			"their buffers, connections and a workspace's scratch are kept.",
	})
	Include = control(&ops.Spec[IncludeArgs, ops.None]{
		Name: "include",
		Help: "Runs the steps of another file.",
		Notes: "With `as: link`, the names that the file defines become `link.NAME`. Without `as`, they become names " +
			"of this file. The file's own vars are defaults for `with`.",
	})
	Block = control(&ops.Spec[Steps, ops.None]{
		Name: "steps",
		Help: "Groups steps, so that a key such as `if` or `each` applies to all of them.",
		Notes: "With `as: b`, the names that it defines become `b.NAME`, and may shadow outer names. Without `as`, " +
			"they go out of scope after the block. Its resources are not released.",
	})
	Let = control(&ops.Spec[map[Name]Value, ops.None]{
		Name: "let",
		Help: "Names values or handles for the later steps of its block.",
		Notes: "An unquoted word that names a result stands for that result, in lists and maps too. Each entry can " +
			"use the entries above it.",
	})
	Metric = control(&ops.Spec[metricArgs, ops.None]{
		Name:  "metric",
		Help:  "Adds your own figures to reports and baselines, under the step's `as` name.",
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
