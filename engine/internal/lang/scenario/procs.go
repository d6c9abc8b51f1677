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

// indexName is the name for a member's number, within the entry of its group.
const indexName = "index"

// Proc says how to start one process of a case.
type Proc struct {
	// Env holds nil for a variable that is to be unset.
	Env map[string]*string
	GPU int
	// Installs holds the names of the installs that the process always loads, by the flag that gives them.
	Installs map[string]string
	// Entry is the process's key in `procs`: its own name, or the name of the group in which it has the number Index.
	Entry string
	Index int
}

// Launcher gives the command that starts the named process, or nil.
// launchers holds the commands by the name of a process or of a group.
func (p Proc) Launcher(name string, launchers map[string][]string) []string {
	words := launchers[name]
	if words == nil {
		words = launchers[p.Entry]
	}
	words = slices.Clone(words)
	isMember := name != p.Entry
	if isMember {
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "{"+indexName+"}", strconv.Itoa(p.Index))
		}
	}
	return words
}

// memberName gives the name of a group's process.
func memberName(group string, index int) string {
	return group + strconv.Itoa(index)
}

// hasGroup reports whether procs has a member of the named group.
func hasGroup(procs map[string]Proc, name string) bool {
	first, exists := procs[memberName(name, 0)]
	return exists && first.Entry == name
}

// HasProc reports whether a checked case has a process, or a group with members, of that name.
func (l *Loader) HasProc(c Case, name string) bool {
	if name == MainProc {
		return true
	}
	if c.Scenario.Root.Get("procs") == nil {
		return false
	}
	procs := l.Procs(c)
	_, isProc := procs[name]
	return isProc || hasGroup(procs, name)
}

// Procs gives the processes of a checked case, as far as they are known without a machine.
func (l *Loader) Procs(c Case) map[string]Proc {
	context := l.FreeContext(&source.Diagnostics{})
	names := l.Names(c.Scenario, c.Cell, l.UnknownHost(), context, yamleval.Checking)
	r := &yamleval.Reader{Context: context, Scope: names, Mode: yamleval.Checking}
	return l.Setup(c.Scenario, r).Procs
}

// Proc checks the name of a process, which stands at the node n.
// It gives the name, or "" if the case is not known to have that process.
func (s *Setup) Proc(r *yamleval.Reader, n *yamltree.Node, procName grammar.Name) string {
	name := string(procName)
	if _, exists := s.Procs[name]; exists {
		return name
	}
	switch {
	case hasGroup(s.Procs, name):
		r.Errorf(n, "%s is a group: name one of its members, as in %s or %[1]s$(i)", name, memberName(name, 0))
	case !s.mayBeMember(name, r.Mode):
		hint := source.Suggest(name, slices.Collect(maps.Keys(s.Procs)))
		r.Errorf(r.Origin(n), "procs has no process %q%s", name, hint)
	}
	return ""
}

// mayBeMember reports whether a name may be that of a group's member, although the case does not list it.
// The group's count may be unknown, or the step may be meant for a case with a larger count.
func (s *Setup) mayBeMember(name string, mode yamleval.Mode) bool {
	for _, group := range s.groups {
		mayBeLarger := !group.countKnown || mode == yamleval.Skimming
		if mayBeLarger && strings.HasPrefix(name, group.name) {
			return true
		}
	}
	return false
}

// procGroup is an entry of `procs` that has a count.
type procGroup struct {
	name       string
	countKnown bool
}

// procEntry is an entry of `procs` that is being read.
type procEntry struct {
	key, value *yamltree.Node
	form       *grammar.Form
	// sharedEnv is the scenario's own `env`.
	sharedEnv map[string]*string
}

// onlyMain is shared by all cases that say nothing of their processes, so that a large matrix needs no map for each.
var onlyMain = map[string]Proc{MainProc: {Entry: MainProc}}

// readProcs reads `env` and `procs` into a setup.
func (l *Loader) readProcs(r *yamleval.Reader, root *yamltree.Node, setup *Setup) {
	sharedEnv := l.readEnv(r, root.Get("env"), nil)
	procs := root.Get("procs")
	if sharedEnv == nil && procs == nil {
		setup.Procs = onlyMain
		return
	}

	setup.Procs = map[string]Proc{}
	if r.IsMap(procs, yamleval.Subject{Owner: "procs"}) {
		form := l.Catalog.Scenario.Field("procs").Form.Item
		for i, key := range procs.Keys {
			l.readEntry(r, procEntry{key: key, value: procs.Items[i], form: form, sharedEnv: sharedEnv}, setup)
			if len(setup.Procs) > MaxProcs {
				r.Errorf(procs, "a case may have at most %d processes", MaxProcs)
				break
			}
		}
	}
	if _, listed := setup.Procs[MainProc]; !listed {
		setup.Procs[MainProc] = Proc{Env: sharedEnv, Entry: MainProc}
	}
}

// readEntry adds the process of an entry to a setup, or all members if the entry is a group.
func (l *Loader) readEntry(r *yamleval.Reader, entry procEntry, setup *Setup) {
	name := entry.key.Text
	about := yamleval.Subject{Owner: "the process " + name}
	r.CheckName(entry.key)
	if r.IsMap(entry.value, about) {
		r.CheckKeys(entry.form, entry.value, about, "key")
	}
	if entry.value.Get("count") == nil {
		l.addProc(r, entry, name, 0, setup)
		return
	}

	count, countKnown := readCount(r, entry)
	setup.groups = append(setup.groups, procGroup{name: name, countKnown: countKnown})
	memberReader := &yamleval.Reader{Context: r.Context, Scope: r.Scope.Inner(), Mode: r.Mode}
	if !countKnown || count == 0 {
		// The group has no members here, but the check still looks for errors in its `env`.
		if r.Mode != yamleval.Running {
			memberReader.Scope.Set(indexName, &yamleval.Binding{Value: exprvalue.Unknown{}})
			l.readEnv(memberReader, entry.value.Get("env"), nil)
		}
		return
	}
	for index := range count {
		memberReader.Scope.Set(indexName, &yamleval.Binding{Value: index})
		l.addProc(memberReader, entry, memberName(name, index), index, setup)
	}
}

// readCount reads the count of a group, and checks that the entry may be a group.
func readCount(r *yamleval.Reader, entry procEntry) (int, bool) {
	var count int64
	diagnosticsBefore := r.Diagnostics.Added()
	known := r.Key(entry.form, entry.value, "count", &count)
	if taken := r.Scope.Find(indexName); taken != nil {
		r.Diagnostics.Addf(taken.Place,
			"%q is the number of a member of the group %s: give this another name", indexName, entry.key.Text)
	}

	written := entry.value.Get("count")
	hasDiagnostic := r.Diagnostics.Added() > diagnosticsBefore || written.Kind == yamltree.Broken
	switch {
	case entry.key.Text == MainProc:
		r.Errorf(written, "%s is one process, and cannot be a group", MainProc)
	case !known && !hasDiagnostic && r.Mode != yamleval.Skimming:
		r.Errorf(written, "count must be known before the run: it may depend on vars and axes only")
	}
	return int(count), known
}

// addProc adds one process of an entry to a setup. index is its number in a group, or 0.
func (l *Loader) addProc(r *yamleval.Reader, entry procEntry, name string, index int, setup *Setup) {
	if other, taken := setup.Procs[name]; taken {
		r.Diagnostics.AddInCasef(entry.key.Place,
			"%s and %s both give the process %s: rename one of them", other.Entry, entry.key.Text, name)
	}
	var gpu int64
	r.Key(entry.form, entry.value, "gpu", &gpu)
	setup.Procs[name] = Proc{
		Env:      l.readEnv(r, entry.value.Get("env"), entry.sharedEnv),
		GPU:      int(gpu),
		Installs: l.pinnedInstalls(r, entry),
		Entry:    entry.key.Text,
		Index:    index,
	}
}

// pinnedInstalls reads the keys of an entry that name installs.
func (l *Loader) pinnedInstalls(r *yamleval.Reader, entry procEntry) map[string]string {
	names := map[string]string{}
	for _, flag := range l.Backends.InstallFlags() {
		var name string
		r.Key(entry.form, entry.value, flag.Name, &name)
		if name != "" {
			names[flag.Name] = name
		}
	}
	return names
}
