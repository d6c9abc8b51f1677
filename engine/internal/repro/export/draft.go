package export

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lifetime"
	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// draft is a case's program, as far as it has been written.
type draft struct {
	// procs describes the scenario's processes, by name.
	procs map[string]scenario.Proc
	// processes has an entry for each life of a process: after a kill, the same name stands for a new process.
	processes []*process
	threads   []*thread
	// handles holds each handle at its id, less 1.
	handles []*handle
	lives   plan.Lives
	// lines is the body of steps().
	lines []string
	// libraries holds each library after the libraries that it needs.
	libraries []*ops.CLibrary
	features  map[string]bool
	// nameUses counts how often each identifier has been asked for.
	nameUses map[string]int
}

// process is one process of the program.
type process struct {
	name string
	life *lifetime.Life
	// first is its main thread, whose constant also stands for the process.
	first *thread
	// stoppedBy is the step that has stopped the process, or nil while it runs.
	stoppedBy *plan.Instance
}

// thread is one thread of the program.
type thread struct {
	// constant names its index in the program's table of threads.
	constant ops.CExpr
	process  *process
}

// handle is a variable of the program.
type handle struct {
	ops.Handle
	ops.CHandle
	variable string
	maker    *plan.Instance
	thread   *thread
	life     *lifetime.Life
	// mayBeMissing says that only a run can tell whether its step has succeeded.
	mayBeMissing bool
	// atEnd holds the statements for the end of its round, or of the case.
	atEnd []endStatement
	// roundOver says that the end of its round has been written.
	roundOver bool
}

// part is the share of one thread in a step.
type part struct {
	step *plan.Instance
	// thread is nil for the conductor.
	thread     *thread
	statements []string
	limit      time.Duration
	outcomes   []ops.Code
	// tidies marks a part that only cleans up. The program leaves it out while its process is stopped.
	tidies bool
}

func newDraft(procs map[string]scenario.Proc) *draft {
	return &draft{procs: procs, features: map[string]bool{}, nameUses: map[string]int{}}
}

// use adds a library, with the libraries that it needs, and turns on features.
func (d *draft) use(library *ops.CLibrary, features ...string) {
	if !slices.Contains(d.libraries, library) {
		for _, needed := range library.Needs {
			d.use(needed)
		}
		d.libraries = append(d.libraries, library)
	}
	for _, feature := range features {
		d.features[feature] = true
	}
}

// identifier makes a new identifier of any text. If the identifier is taken, it gets a number.
func (d *draft) identifier(text string) string {
	name := plainName(text)
	for {
		d.nameUses[name]++
		if d.nameUses[name] == 1 {
			return name
		}
		name = fmt.Sprintf("%s_%d", name, d.nameUses[name])
	}
}

// process gives the living process of that name, and adds it if there is none.
func (d *draft) process(name string) *process {
	life := d.lives.Process(name)
	for _, p := range d.processes {
		if p.life == life {
			return p
		}
	}
	p := &process{name: name, life: life}
	p.first = d.addThread("in_process_"+name, p)
	d.processes = append(d.processes, p)
	return p
}

func (d *draft) addThread(name string, p *process) *thread {
	t := &thread{constant: ops.CExpr(d.identifier(name)), process: p}
	d.threads = append(d.threads, t)
	return t
}

func (d *draft) handle(h ops.Handle) *handle {
	return d.handles[h.ID-1]
}

// declare adds the handle that a step makes. Its variable is named for the step's `as`.
func (d *draft) declare(in *plan.Instance, declaration ops.CHandle, on *thread) *handle {
	name := declaration.Type
	if as := in.Node.Get("as").Each(); len(as) > 0 {
		name = as[0].Text
	}
	h := &handle{
		Handle:  ops.Handle{Proc: in.Proc, ID: uint64(len(d.handles) + 1)},
		CHandle: declaration,
		// With the step's line in it, the name is no keyword and no macro of a header.
		variable: d.identifier(fmt.Sprintf("%s_%d", name, in.Place().Line)),
		maker:    in,
		thread:   on,
		life:     d.lives.Make(in),
	}
	h.life.Holder = h
	if declaration.OwnThread {
		h.thread = d.addThread("on_"+h.variable, on.process)
		d.features[threadsFeature] = true
	}
	d.handles = append(d.handles, h)
	return h
}

// emitComment writes lines of comment, after a blank line.
func (d *draft) emitComment(lines ...string) {
	d.lines = append(d.lines, "")
	d.lines = append(d.lines, lines...)
}

// emit writes a part as a use of the runtime's STEP macro.
func (d *draft) emit(p part) {
	on := ops.CExpr("CONDUCTOR")
	if p.thread != nil {
		on = p.thread.constant
	}
	at := p.step.Place()
	place := fmt.Sprintf("%s:%d", oneLine(at.File.Name), at.Line)
	arguments := []string{d.format("%v, %v, %v", on, place, p.step.Op.Name)}
	if p.limit > 0 {
		arguments = append(arguments, d.format(".seconds = %v", p.limit))
	}
	if len(p.outcomes) > 0 {
		var constants []string
		for _, code := range p.outcomes {
			constants = append(constants, codeConstant(code))
		}
		arguments = append(arguments, ".outcomes = "+strings.Join(constants, " | "))
	}
	if p.tidies {
		arguments = append(arguments, ".tidies = true")
	}
	d.emitBlock("STEP("+strings.Join(arguments, ", ")+") {", p.statements)
}

func (d *draft) emitBlock(opening string, body []string) {
	d.lines = append(d.lines, opening)
	d.lines = append(d.lines, indented(body)...)
	d.lines = append(d.lines, "}")
}

// failure gives the statement that fails a step.
func (d *draft) failure(code ops.Code, message string) string {
	return d.format("fail(%v, %v, %v);", ops.CExpr(codeConstant(code)), "%s", oneLine(message))
}

// codeConstant gives the runtime's name for a code.
func codeConstant(code ops.Code) string {
	return strings.ToUpper(string(code))
}

// wrap puts the lines from start on into a block, under a comment.
func (d *draft) wrap(start int, opening, comment string) {
	body := slices.Clone(d.lines[start:])
	for len(body) > 0 && body[0] == "" {
		body = body[1:]
	}
	d.lines = d.lines[:start]
	d.emitComment(comment)
	d.emitBlock(opening, body)
}

func indented(lines []string) []string {
	deeper := make([]string, len(lines))
	for i, line := range lines {
		if line != "" {
			deeper[i] = "\t" + line
		}
	}
	return deeper
}
