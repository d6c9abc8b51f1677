package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/schema/grammar"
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
	// Installs holds the names of the installs that it always loads, by the flag that gives them.
	Installs map[string]string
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
	all := l.Procs(c)
	return all[name].Entry != "" || all[name+"0"].Entry == name
}

// Procs gives the processes of a checked case, as far as they are known without a machine.
func (l *Loader) Procs(c Case) map[string]Proc {
	context := l.FreeContext(&source.Diagnostics{})
	names := l.Names(c.Scenario, c.Cell, l.UnknownHost(), context, yamleval.Checking)
	return l.Setup(c.Scenario, &yamleval.Reader{Context: context, Scope: names, Mode: yamleval.Checking}).Procs
}

// Proc gives the name of the process that a node names. If the case has none such, it reports that and gives "".
func (s *Setup) Proc(r *yamleval.Reader, n *yamltree.Node, name grammar.Name) string {
	if _, known := s.Procs[string(name)]; known {
		return string(name)
	}
	if first := string(name) + "0"; s.Procs[first].Entry == string(name) && name != "" {
		r.Errorf(n, "%s is a group: name one of its members, as in %s or %[1]s$(i)", name, first)
	} else if !slices.ContainsFunc(s.groups, func(g group) bool {
		return (g.uncounted || r.Mode == yamleval.Skimming) && strings.HasPrefix(string(name), g.name)
	}) {
		r.Errorf(r.Origin(n), "procs has no process %q%s", name, source.Suggest(string(name), slices.Collect(maps.Keys(s.Procs))))
	}
	return ""
}

type group struct {
	name      string
	uncounted bool
}

// onlyMain is shared by the cases that say nothing of their processes.
var onlyMain = map[string]Proc{MainProc: {Entry: MainProc}}

func (l *Loader) readProcs(r *yamleval.Reader, root *yamltree.Node, setup *Setup) {
	shared, procs := l.env(r, root.Get("env"), nil), root.Get("procs")
	if setup.Procs = onlyMain; shared == nil && procs == nil {
		return
	}
	setup.Procs = map[string]Proc{}
	if r.IsMap(procs, yamleval.Subject{Owner: "procs"}) {
		for i, name := range procs.Keys {
			if l.readEntry(r, name, procs.Items[i], shared, setup); len(setup.Procs) > MaxProcs {
				r.Errorf(procs, "a case may have at most %d processes", MaxProcs)
				break
			}
		}
	}
	if _, listed := setup.Procs[MainProc]; !listed {
		setup.Procs[MainProc] = Proc{Env: shared, Entry: MainProc}
	}
}

func (l *Loader) readEntry(r *yamleval.Reader, name, entry *yamltree.Node, shared map[string]*string, setup *Setup) {
	procForm := l.Catalog.Scenario.Field("procs").Form.Item
	about := yamleval.Subject{Owner: "the process " + name.Text}
	if r.CheckName(name); r.IsMap(entry, about) {
		r.CheckKeys(procForm, entry, about, "key")
	}
	add := func(r *yamleval.Reader, member string, index int) {
		if other, taken := setup.Procs[member]; taken {
			r.Diagnostics.AddInCasef(name.Place, "%s and %s both give the process %s: rename one of them", other.Entry, name.Text, member)
		}
		var gpu int64
		r.Key(procForm, entry, "gpu", &gpu)
		proc := Proc{Env: l.env(r, entry.Get("env"), shared), GPU: int(gpu), Entry: name.Text, Index: index}
		proc.Installs = l.pinnedInstalls(r, procForm, entry)
		setup.Procs[member] = proc
	}
	written := entry.Get("count")
	if written == nil {
		add(r, name.Text, 0)
		return
	}

	var count int64
	before := r.Diagnostics.Added()
	counted := r.Key(procForm, entry, "count", &count)
	setup.groups = append(setup.groups, group{name.Text, !counted})
	if b := r.Scope.Find(indexName); b != nil {
		r.Diagnostics.Addf(b.Place, "%q is the number of a member of the group %s: give this another name", indexName, name.Text)
	}
	switch {
	case name.Text == MainProc:
		r.Errorf(written, "%s is one process, and cannot be a group", MainProc)
	case !counted && r.Diagnostics.Added() == before && r.Mode != yamleval.Skimming && written.Kind != yamltree.Broken:
		r.Errorf(written, "count must be known before the run: it may depend on vars and axes only")
	}
	member := &yamleval.Reader{Context: r.Context, Scope: r.Scope.Inner(), Mode: r.Mode}
	if !counted || count == 0 {
		member.Scope.Set(indexName, &yamleval.Binding{Value: exprvalue.Unknown{}})
		if member.Mode != yamleval.Running {
			l.env(member, entry.Get("env"), nil)
		}
		return
	}
	for i := range int(count) {
		member.Scope.Set(indexName, &yamleval.Binding{Value: i})
		add(member, name.Text+strconv.Itoa(i), i)
	}
}

// pinnedInstalls reads the keys of an entry that name installs.
func (l *Loader) pinnedInstalls(r *yamleval.Reader, procForm *grammar.Form, entry *yamltree.Node) map[string]string {
	names := map[string]string{}
	for _, flag := range l.Backends.InstallFlags() {
		var name string
		r.Key(procForm, entry, flag.Name, &name)
		if name != "" {
			names[flag.Name] = name
		}
	}
	return names
}
