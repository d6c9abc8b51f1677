package hunt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/minimize"
	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
)

// hangGrace is how long past its timeout a step may take to report that, before its process counts as hung.
const hangGrace = time.Second

// trial is a case to run under some variables: a generated program, or else a case of the user's.
type trial struct {
	target    *target
	variables []ops.Variable
	program   ops.Program
	own       *scenario.Case
	// shrunk, if set, is the whole text that stands for the user's case.
	shrunk string
}

// verdict is the judgement of the library that follows from one run.
type verdict uint8

const (
	// unjudged says that the run was interrupted, or failed by an error of the scenario or the machine.
	unjudged verdict = iota
	passed
	refused
	failed
)

var verdictWords = map[verdict]string{unjudged: "not judged", passed: "pass", refused: "refused", failed: "fail"}

// outcome is one run of a trial.
type outcome struct {
	trial
	verdict verdict
	// text is the scenario that ran. runner has loaded it, and of is its case.
	text   string
	runner *run.Runner
	of     scenario.Case
	result results.Case
	// env holds the variables of all the case's processes.
	env map[string]string
	// remark says why the run was refused, or could not be judged.
	remark string
	// unrepeated says that the failure did not come again reliably.
	unrepeated bool
}

func (out *outcome) timedOut() bool {
	return out.verdict == failed && out.result.Failure.Code == ops.Timeout
}

// describe tells of a case in one line.
func (out *outcome) describe(number int) string {
	words := []string{fmt.Sprintf("case %d:", number+1)}
	if out.own != nil {
		words = append(words, out.own.ID())
	}
	for _, v := range out.variables {
		words = append(words, v.Name+"="+v.Value)
		if v.Proc != "" {
			words = append(words, "(in "+v.Proc+")")
		}
	}

	ending := verdictWords[out.verdict]
	switch {
	case out.verdict == failed:
		ending += ": " + out.result.Failure.Title
	case out.remark != "":
		firstWarning := cmp.Or(out.result.Warnings...)
		ending += ": " + strings.Join(strings.Fields(out.remark+" "+firstWarning), " ")
	}
	return fmt.Sprintf("%s → %s (%s)", strings.Join(words, " "), ending, describe.Duration(out.result.DurationS))
}

// write gives a trial as a scenario file whose steps have the timeout.
func (s *search) write(t trial, timeout time.Duration) (*source.File, error) {
	if t.own == nil {
		if configure := s.backend.Hunter.Configure; configure != nil {
			t.program = configure(t.program, t.variables)
		}
		t.variables = s.environmentOf(t)
		text := t.header(timeout) + t.program.Text()
		here := source.Folder{Root: ".", Trust: s.Trust}
		return &source.File{Name: "a generated case", Path: "case.yaml", Tree: here, Text: text}, nil
	}
	env := map[string]string{}
	for _, v := range t.variables {
		env[v.Name] = v.Value
	}
	whole, err := shrink.Alone(s.loader, *t.own, env, timeout)
	origin := t.own.Scenario.File
	return &source.File{Name: origin.Name, Path: origin.Path, Tree: origin.Tree, Text: cmp.Or(t.shrunk, whole)}, err
}

// environmentOf gives the environment variables of a generated program: its trial's, and then its hunter's.
func (s *search) environmentOf(t trial) []ops.Variable {
	variables := slices.DeleteFunc(slices.Clone(t.variables), func(v ops.Variable) bool { return v.InProgram })
	fixed := s.backend.Hunter.Env
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		if !slices.ContainsFunc(variables, func(v ops.Variable) bool { return v.Name == name }) {
			variables = append(variables, ops.Variable{Name: name, Value: fixed[name]})
		}
	}
	return variables
}

// header gives the keys `timeout`, `env` and `procs` of a generated program.
func (t trial) header(timeout time.Duration) string {
	text := fmt.Sprintf("timeout: %s\n", timeout)
	if shared := t.envOf(""); shared != "" {
		text += shared + "\n"
	}

	procs := slices.Clone(t.program.Procs())
	for _, v := range t.variables {
		if v.Proc != "" {
			procs = append(procs, v.Proc)
		}
	}
	if len(procs) > 0 {
		text += "procs:\n"
	}
	slices.Sort(procs)
	for _, proc := range slices.Compact(procs) {
		text += fmt.Sprintf("  %s: {%s}\n", proc, t.envOf(proc))
	}
	return text
}

// envOf gives the `env` key with the variables of one process or, for "", with the variables that all share.
// It gives "" if there are none.
func (t trial) envOf(proc string) string {
	var entries []string
	for _, v := range t.variables {
		if v.Proc == proc {
			escaped := strings.ReplaceAll(v.Value, "$(", "$$(")
			entries = append(entries, v.Name+": "+strconv.Quote(escaped))
		}
	}
	if entries == nil {
		return ""
	}
	return "env: {" + strings.Join(entries, ", ") + "}"
}

// load loads and checks a file, to be run on a target's install.
func (s *search) load(on *target, file *source.File) (*minimize.Trial, error) {
	runner := *s.runner
	runner.Machine = on.machine
	return minimize.Load(file, runner, s.contract)
}

// try runs a trial in the workers of a pool or, for nil, in new workers. It judges the run.
func (s *search) try(t trial, timeout time.Duration, pool *worker.Pool) *outcome {
	out := &outcome{trial: t}
	file, err := s.write(t, timeout)
	if err != nil {
		out.remark = err.Error()
		return out
	}
	loaded, err := s.load(t.target, file)
	if err != nil {
		out.remark = err.Error()
		return out
	}
	out.text = loaded.Text
	out.runner = loaded.Runner
	out.of = loaded.Case
	if s.ctx.Err() != nil {
		return out
	}

	var ran minimize.Outcome
	if pool != nil {
		ran = loaded.RunIn(s.ctx, pool)
	} else {
		ran = loaded.Run(s.ctx)
	}
	out.result = ran.Result
	out.env = variablesOf(ran.Evidence.Procs)
	out.judge()
	return out
}

// variablesOf merges the variables that the processes of a case have set.
func variablesOf(procs map[string]scenario.Proc) map[string]string {
	env := map[string]string{}
	for _, proc := range slices.Sorted(maps.Keys(procs)) {
		for name, value := range procs[proc].Env {
			if value != nil {
				env[name] = *value
			}
		}
	}
	return env
}
