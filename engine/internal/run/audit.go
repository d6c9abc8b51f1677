package run

import (
	"regexp"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/engine/internal/worker"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// audit adds to a failure all else that has gone wrong in the case: damaged guards, and programs
// and requests that have failed unseen. It releases nothing, since a release under open requests
// would cause failures of its own. finished says that every step has run.
func (l *lane) audit(failed *plan.Failure, finished bool) {
	// After the last step, an open request needs only time to end. Its end matters if the case may yet be excused.
	waits := finished && l.excusable() && failed.Code != ops.Timeout
	for _, p := range l.processes {
		if l.ctx.Err() != nil || p.worker == nil || !p.hasHandles() {
			continue
		}
		faults, err := l.auditProcess(p, waits)
		if err != nil {
			l.addOthers(failed, l.atLastStep(ops.Classify(err), p))
		}
		if !finished {
			faults = slices.DeleteFunc(faults, l.leftToAStep)
		}
		l.withFaults(failed, faults)
	}
}

// auditProcess asks one process for its unseen failures. Its error is a failure of the process itself.
func (l *lane) auditProcess(p *process, waits bool) ([]fault, error) {
	// A stopped process that wakes to find its peer dead may die of that.
	mayDie := p.mayDie.Load() || p.worker.Stopped() && l.lostProcess.Load()

	var reply worker.Reply
	err := l.thaw(p)
	if err == nil {
		reply, err = l.ask(p, worker.Request{
			Verb:  worker.Audit,
			Limit: l.defaultTimeout(),
			Waits: waits && !l.lostProcess.Load(),
		})
	}
	if mayDie && p.worker == nil {
		err = nil
	}
	return l.placeFaults(reply.Faults, p, plan.CaseEnd), err
}

// leftToAStep reports whether the scenario has a step that expects this failure of a request
// or a program. The case has ended before that step, so the failure is not counted against it.
func (c *runningCase) leftToAStep(f fault) bool {
	steps := slices.Clone(c.definition.Scenario.Steps)
	for _, included := range c.walker.Included {
		steps = append(steps, included.Steps...)
	}
	names := f.maker.Node.Get("as").Each()
	// The list grows by the steps within each block.
	for i := 0; i < len(steps); i++ {
		step := steps[i]
		steps = append(steps, step.Body...)
		if step.Op != nil && mayExpect(step, f.Code) && mentions(step.Args, names) {
			return true
		}
	}
	return false
}

// mayExpect reports whether a step, as it is written, may accept a failure of a handle that it takes.
func mayExpect(step *scenario.Step, code ops.Code) bool {
	if code == ops.Mismatch {
		// `error: mismatch` expects wrong data, and says nothing of the guards of the step's buffers.
		// Only an argument that is declared as an expectation counts, such as a program's exit status.
		isGivenExpectation := func(f *grammar.Field) bool { return f.Is("expected") && step.Args.Get(f.Name) != nil }
		return step.Op.Args != nil && slices.ContainsFunc(step.Op.Args.Fields, isGivenExpectation)
	}
	_, aliases := code.Words()
	for _, written := range step.Node.Get("error").Each() {
		word := strings.ToLower(written.Text)
		if word == string(code) || aliases[word] == string(code) || written.HasExpression() {
			return true
		}
	}
	return false
}

var wordPattern = regexp.MustCompile(`\w+`)

// mentions reports whether any text in a node holds any of the names as a word.
func mentions(n *yamltree.Node, names []*yamltree.Node) bool {
	if n == nil {
		return false
	}
	words := wordPattern.FindAllString(n.Text, -1)
	for _, name := range names {
		if slices.Contains(words, name.Text) {
			return true
		}
	}
	return slices.ContainsFunc(n.Items, func(item *yamltree.Node) bool { return mentions(item, names) })
}
