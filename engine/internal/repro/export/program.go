package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// program is a case's C, as far as it has been written.
type program struct {
	procs   map[string]scenario.Proc
	threads []*thread
	// handles holds each at its id, less 1.
	handles []*handle
	// lines is the body of steps().
	lines []string
	// libraries holds each after those that it needs.
	libraries []*ops.CLibrary
	features  map[string]bool
	// taken counts the uses of each name.
	taken map[string]int
	// ended lists the ids of the handles that steps may have ended, with 0 for a process.
	ended []int
}

// thread is one of the program's. A process is known by its first, which alone has a name.
type thread struct {
	constant, name string
	process        *thread
	ended, stopped bool
}

// handle is a variable of the program.
type handle struct {
	ops.Handle
	ops.CHandle
	variable string
	maker    *plan.Instance
	thread   *thread
	parent   *handle
	endings  []ending
	// released says that a step has ended it, forced how, and over that its round has.
	released, forced, over bool
	// doubtful says that only a run can tell whether it was made, or released.
	doubtful bool
}

// ending is a statement for the end of a handle.
type ending struct {
	phase     ops.CPhase
	thread    *thread
	statement string
}

// part is what one thread does of a step. A nil thread is the conductor.
type part struct {
	step       *plan.Instance
	thread     *thread
	statements []string
	limit      time.Duration
	outcomes   []ops.Code
	tidies     bool
}

func newProgram(procs map[string]scenario.Proc) *program {
	return &program{procs: procs, features: map[string]bool{}, taken: map[string]int{}}
}

func (p *program) use(library *ops.CLibrary, features ...string) {
	if !slices.Contains(p.libraries, library) {
		for _, needed := range library.Needs {
			p.use(needed)
		}
		p.libraries = append(p.libraries, library)
	}
	for _, feature := range features {
		p.features[feature] = true
	}
}

// identifier gives a name of its own, made of a scenario's.
func (p *program) identifier(text string) string {
	name := plainName(text)
	for p.taken[name]++; p.taken[name] > 1; p.taken[name]++ {
		name = fmt.Sprintf("%s_%d", name, p.taken[name])
	}
	return name
}

// process gives the one of that name that lives now. After its end, that is another.
func (p *program) process(name string) *thread {
	if i := slices.IndexFunc(p.threads, func(t *thread) bool { return t.name == name && !t.ended }); i >= 0 {
		return p.threads[i]
	}
	t := &thread{constant: p.identifier("in_process_" + name), name: name}
	t.process, p.threads = t, append(p.threads, t)
	return t
}

func (p *program) processes() []*thread {
	return slices.DeleteFunc(slices.Clone(p.threads), func(t *thread) bool { return t.process != t })
}

func (p *program) handle(h ops.Handle) *handle { return p.handles[h.ID-1] }

// declare names a variable for the step's `as`, and its line. So it is no keyword, and no macro of a header.
func (p *program) declare(in *plan.Instance, d ops.CHandle, on *thread) *handle {
	name := d.Type
	if as := in.Node.Get("as").Each(); len(as) > 0 {
		name = as[0].Text
	}
	h := &handle{CHandle: d, variable: p.identifier(fmt.Sprintf("%s_%d", name, in.Place().Line)), maker: in, thread: on}
	if d.OwnThread {
		h.thread = &thread{constant: p.identifier("on_" + h.variable), process: on.process}
		p.threads, p.features["THREADS"] = append(p.threads, h.thread), true
	}
	p.handles = append(p.handles, h)
	h.Handle = ops.Handle{Proc: in.Proc, ID: uint64(len(p.handles))}
	return h
}

func (h *handle) within(outer *handle) bool {
	return h != nil && (h == outer || h.parent.within(outer))
}

func (h *handle) gone() bool { return h != nil && (h.released || h.parent.gone()) }

// end writes the end of a round, whose handles follow the first mark of them, or of the case.
func (p *program) end(mark int, round bool) {
	start, last := len(p.lines), ops.CSweep
	if round {
		last = ops.CFree
	}
	swept := map[ending]bool{}
	for phase := ops.CDrain; phase <= last; phase++ {
		for _, h := range slices.Backward(p.handles[mark:]) {
			if phase == ops.CSweep {
				h.endings = slices.DeleteFunc(h.endings, func(e ending) bool {
					again := swept[e]
					swept[e] = again || h.over
					return again
				})
			}
			if h.over == (phase == ops.CSweep) {
				p.emitEndings(h, phase, h.maker)
			}
		}
	}
	for _, h := range p.handles[mark:] {
		h.over = true
	}
	if len(p.lines) > start {
		p.lines = slices.Insert(p.lines, start, "", map[bool]string{true: "// The round ends.", false: "// The case ends."}[round])
	}
}

// emitEndings writes a handle's statements of one phase, as a part of a step.
func (p *program) emitEndings(h *handle, phase ops.CPhase, of *plan.Instance) {
	for _, e := range h.endings {
		if e.phase == phase && !h.thread.process.ended && !e.thread.process.ended && (!h.gone() || phase == ops.CSettle) {
			p.emit(part{step: of, thread: e.thread, statements: []string{e.statement}, tidies: true})
		}
	}
}

func (p *program) comment(lines []string) { p.lines = append(append(p.lines, ""), lines...) }

func (p *program) emit(t part) {
	at := t.step.Place()
	head := p.format("STEP(%v, %v, %v", ops.CExpr(cmp.Or(t.thread, &thread{constant: "CONDUCTOR"}).constant),
		fmt.Sprintf("%s:%d", oneLine(at.File.Name), at.Line), t.step.Op.Name)
	if t.limit > 0 {
		head += p.format(", .seconds = %v", t.limit)
	}
	var outcomes []string
	for _, code := range t.outcomes {
		outcomes = append(outcomes, strings.ToUpper(string(code)))
	}
	if outcomes != nil {
		head += ", .outcomes = " + strings.Join(outcomes, " | ")
	}
	if t.tidies {
		head += ", .tidies = true"
	}
	p.lines = append(p.lines, head+") {")
	for _, statement := range t.statements {
		p.lines = append(p.lines, "\t"+statement)
	}
	p.lines = append(p.lines, "}")
}

// failure gives the statement that fails a step.
func (p *program) failure(code ops.Code, message string) string {
	return p.format("fail(%v, %v, %v);", ops.CExpr(strings.ToUpper(string(code))), "%s", oneLine(message))
}

// wrap puts the lines from start on into a block.
func (p *program) wrap(start int, opening string, comment []string) {
	body := slices.Clone(p.lines[start:])
	for len(body) > 0 && body[0] == "" {
		body = body[1:]
	}
	p.lines = p.lines[:start]
	p.comment(comment)
	p.lines = append(append(append(p.lines, opening), indented(body)...), "}")
}

func indented(lines []string) []string {
	for i, line := range lines {
		if line != "" {
			lines[i] = "\t" + line
		}
	}
	return lines
}
