package hunt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/repro/shrink"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/ops"
)

// hangGrace is how long past its timeout a step may take to say so, before its process counts as hung.
const hangGrace = time.Second

// trial is a case to run: a program, or else one of the user's cases, under some variables.
type trial struct {
	target    *target
	variables []ops.Variable
	program   ops.Program
	own       *scenario.Case
	// shrunk, if set, is the whole text that stands for the user's case.
	shrunk string
}

// verdict is what a run says of the library.
type verdict uint8

const (
	// unjudged says that the run was interrupted, or failed by an error of the scenario or the machine.
	unjudged verdict = iota
	passed
	refused
	failed
)

// outcome is one run of a trial.
type outcome struct {
	trial
	verdict verdict
	// text is the scenario that ran, and runner and of are that as it was read.
	text   string
	runner *run.Runner
	of     scenario.Case
	result results.Case
	// env holds the variables of all its processes.
	env map[string]string
	// remark says why it was refused, or could not be judged.
	remark string
	// unrepeated says that its failure did not come again reliably.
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
		words = append(words, v.Name+"="+v.Value+when(v.Proc != "", " (in "+v.Proc+")"))
	}
	ending := [...]string{unjudged: "not judged", passed: "pass", refused: "refused", failed: "fail"}[out.verdict]
	if out.verdict == failed {
		ending += ": " + out.result.Failure.Title
	} else if out.remark != "" {
		ending += ": " + strings.Join(strings.Fields(out.remark+" "+cmp.Or(out.result.Warnings...)), " ")
	}
	return fmt.Sprintf("%s → %s (%s)", strings.Join(words, " "), ending, describe.Duration(out.result.DurationS))
}

// write gives a trial as a scenario's file, in which a step may take so long.
func (s *search) write(t trial, limit time.Duration) (*source.File, error) {
	if t.own != nil {
		env, origin := map[string]string{}, t.own.Scenario.File
		for _, v := range t.variables {
			env[v.Name] = v.Value
		}
		text, err := shrink.Alone(s.loader, *t.own, env, limit)
		return &source.File{Name: origin.Name, Path: origin.Path, Tree: origin.Tree, Text: cmp.Or(t.shrunk, text)}, err
	}
	env := map[string][]string{}
	for _, v := range t.variables {
		env[v.Proc] = append(env[v.Proc], v.Name+": "+strconv.Quote(strings.ReplaceAll(v.Value, "$(", "$$(")))
	}
	entry := func(proc string) string { return when(env[proc] != nil, "env: {"+strings.Join(env[proc], ", ")+"}") }
	text := fmt.Sprintf("timeout: %s\n%s", limit, when(env[""] != nil, entry("")+"\n"))
	procs := slices.Concat(t.program.Procs(), slices.Collect(maps.Keys(env)))
	slices.Sort(procs)
	for i, proc := range slices.DeleteFunc(slices.Compact(procs), func(proc string) bool { return proc == "" }) {
		text += fmt.Sprintf("%s  %s: {%s}\n", when(i == 0, "procs:\n"), proc, entry(proc))
	}
	return &source.File{Name: "a generated case", Path: "case.yaml", Text: text + t.program.Text()}, nil
}

// check reads a trial's file just as its reader will.
func (s *search) check(t trial, file *source.File) *outcome {
	out := &outcome{trial: t, runner: new(*s.runner)}
	loader := &scenario.Loader{Catalog: s.loader.Catalog, Trust: s.loader.Trust, Backends: s.loader.Backends}
	out.text, out.runner.Loader, out.runner.Pool, out.runner.Machine = file.Text, loader, s.pool, t.target.machine
	for _, loaded := range loader.Load(file) {
		for _, c := range check.New(loader).Scenario(loaded) {
			out.of = c
		}
	}
	if diagnostics := loader.Diagnostics.List(); len(diagnostics) > 0 {
		out.remark = fmt.Sprintf("%s, in %q", diagnostics[0].Message, file.Line(int(diagnostics[0].Place.Line)))
	}
	return out
}

// try runs a trial in fresh processes.
func (s *search) try(t trial, limit time.Duration) *outcome {
	file, err := s.write(t, limit)
	if err != nil {
		return &outcome{trial: t, remark: err.Error()}
	}
	out := s.check(t, file)
	if out.remark != "" || s.ctx.Err() != nil {
		return out
	}
	result, evidence := out.runner.Case(s.ctx, out.of)
	out.result, out.env = result, map[string]string{}
	for _, proc := range slices.Sorted(maps.Keys(evidence.Procs)) {
		for name, value := range evidence.Procs[proc].Env {
			if value != nil {
				out.env[name] = *value
			}
		}
	}
	out.judge()
	return out
}
