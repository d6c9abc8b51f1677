package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/doc"
	"scenariorunner/engine/internal/eval"
	"scenariorunner/engine/internal/source"
	"scenariorunner/engine/internal/value"
	"scenariorunner/schema/form"
)

// MainProc is the process that every case has.
const MainProc = "main"

// MaxProcs is the limit on the processes in `procs`, with each member of a group.
const MaxProcs = 64

// indexName is what a group's entry calls its member's number.
const indexName = "index"

// Proc is how to start one process of a case.
type Proc struct {
	// Env holds nil for a variable that is to be unset.
	Env map[string]*string
	GPU int
	// Entry is its key in `procs`: its own name, or that of the group in which it is number Index.
	Entry string
	Index int
}

// Launcher gives the command that starts a process, from those given for processes and for groups, or nil.
func (p Proc) Launcher(name string, launchers map[string][]string) []string {
	words := launchers[name]
	if words == nil {
		words = launchers[p.Entry]
	}
	if words = slices.Clone(words); name != p.Entry {
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "{"+indexName+"}", strconv.Itoa(p.Index))
		}
	}
	return words
}

// HasProc reports whether a checked case has a process, or a group with members, of that name.
func (l *Loader) HasProc(c Case, name string) bool {
	procs := c.Scenario.Root.Get("procs")
	if procs == nil || name == MainProc {
		return name == MainProc
	}
	context := l.Context(&source.Faults{})
	context.Budget = nil
	setup := l.Setup(c.Scenario, &eval.Reader{Context: context, Scope: l.Names(c.Scenario, c.Cell, l.UnknownHost(), context, eval.Checking), Mode: eval.Checking})
	return setup.Procs[name].Entry != "" || setup.Procs[name+"0"].Entry == name
}

// Proc gives the name of the process that a node names. If the case has none such, it reports that and gives "".
func (s *Setup) Proc(r *eval.Reader, n *doc.Node, name form.Name) string {
	if _, known := s.Procs[string(name)]; known {
		return string(name)
	}
	if first := string(name) + "0"; s.Procs[first].Entry == string(name) && name != "" {
		r.Faultf(n, "%s is a group: name one of its members, as in %s or %[1]s$(i)", name, first)
	} else if !slices.ContainsFunc(s.groups, func(g group) bool {
		return (g.uncounted || r.Mode == eval.Skimming) && strings.HasPrefix(string(name), g.name)
	}) {
		r.Faultf(r.Origin(n), "procs has no process %q%s", name, source.Suggest(string(name), slices.Collect(maps.Keys(s.Procs))))
	}
	return ""
}

type group struct {
	name      string
	uncounted bool
}

var procForm = form.Scenario.Field("procs").Form.Item

func (l *Loader) readProcs(r *eval.Reader, root *doc.Node, setup *Setup) {
	shared, procs := l.env(r, root.Get("env"), nil), root.Get("procs")
	setup.Procs = map[string]Proc{}
	if r.IsMap(procs, eval.Subject{Owner: "procs"}) {
		for i, name := range procs.Keys {
			if l.readEntry(r, name, procs.Items[i], shared, setup); len(setup.Procs) > MaxProcs {
				r.Faultf(procs, "a case may have at most %d processes", MaxProcs)
				break
			}
		}
	}
	if _, listed := setup.Procs[MainProc]; !listed {
		setup.Procs[MainProc] = Proc{Env: shared, Entry: MainProc}
	}
}

func (l *Loader) readEntry(r *eval.Reader, name, entry *doc.Node, shared map[string]*string, setup *Setup) {
	about := eval.Subject{Owner: "the process " + name.Text}
	if r.CheckName(name); r.IsMap(entry, about) {
		r.CheckKeys(procForm, entry, about, "key")
	}
	add := func(r *eval.Reader, member string, index int) {
		if other, taken := setup.Procs[member]; taken {
			r.Faults.AddInCasef(name.Place, "%s and %s both give the process %s: rename one of them", other.Entry, name.Text, member)
		}
		var gpu int64
		r.Key(procForm, entry, "gpu", &gpu)
		setup.Procs[member] = Proc{Env: l.env(r, entry.Get("env"), shared), GPU: int(gpu), Entry: name.Text, Index: index}
	}
	written := entry.Get("count")
	if written == nil {
		add(r, name.Text, 0)
		return
	}

	var count int64
	before := r.Faults.Added()
	counted := r.Key(procForm, entry, "count", &count)
	setup.groups = append(setup.groups, group{name.Text, !counted})
	if b := r.Scope.Find(indexName); b != nil {
		r.Faults.Addf(b.Place, "%q is the number of a member of the group %s: give this another name", indexName, name.Text)
	}
	switch {
	case name.Text == MainProc:
		r.Faultf(written, "%s is one process, and cannot be a group", MainProc)
	case !counted && r.Faults.Added() == before && r.Mode != eval.Skimming && written.Kind != doc.Broken:
		r.Faultf(written, "count must be known before the run: it may depend on vars and axes only")
	}
	member := &eval.Reader{Context: r.Context, Scope: r.Scope.Inner(), Mode: r.Mode}
	if !counted || count == 0 {
		member.Scope.Set(indexName, &eval.Binding{Value: value.Unknown{}})
		if member.Mode != eval.Running {
			l.env(member, entry.Get("env"), nil)
		}
		return
	}
	for i := range int(count) {
		member.Scope.Set(indexName, &eval.Binding{Value: i})
		add(member, name.Text+strconv.Itoa(i), i)
	}
}
