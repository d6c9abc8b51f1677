// Package known reads the file of --known, which marks cases as xfail would, without editing them.
package known

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// List is the entries of one file. After [List.Check], it is safe for concurrent use.
type List struct {
	loader  *scenario.Loader
	file    *source.File
	entries []*entry

	// Each entry is in one of these indexes too: by the id of the case that it names,
	// by the scenario that it names, or among the general entries, which name neither.
	byCase     map[string][]*entry
	byScenario map[string][]*entry
	general    []*entry
}

// entry is one known failure. A text is "" if the file does not give it.
type entry struct {
	node      *yamltree.Node
	caseID    string
	scenario  string
	title     string
	reason    string
	codes     []ops.Code
	sometimes bool

	// matched says that the entry names some case of the suite.
	matched bool
	// applied counts the attempts that the entry applied to, and excused the attempts that failed as it says.
	applied, excused atomic.Int64
}

// digest gives a hash of the entry's `title`, `error` and `if`, which decide the failures that it excuses.
// The hash stays the same if the entry's reason changes, or the cases that it names.
func (e *entry) digest() string {
	var condition string
	if written := e.node.Get("if"); written != nil {
		condition = written.Text
	}
	return results.Digest(slices.Values([]string{e.title, fmt.Sprint(e.codes), condition}))
}

// EntryDigests gives the digests of the entries that could excuse a case: see [results.Case.Known].
func (l *List) EntryDigests(c scenario.Case) []string {
	var digests []string
	for _, e := range append(l.entriesNaming(c), l.general...) {
		digests = append(digests, e.digest())
	}
	return digests
}

// isGeneral reports whether the entry names neither a case nor a scenario, and so holds for every case.
func (e *entry) isGeneral() bool {
	return e.caseID == "" && e.scenario == ""
}

// allowsPass reports whether a case that the entry applies to may pass.
func (e *entry) allowsPass() bool {
	return e.sometimes || e.title != ""
}

// allowsCode reports whether the entry's `error`, if it has one, lists a code.
func (e *entry) allowsCode(code ops.Code) bool {
	return e.codes == nil || slices.Contains(e.codes, code)
}

func (l *List) add(e *entry) {
	l.entries = append(l.entries, e)
	switch {
	case e.caseID != "":
		l.byCase[e.caseID] = append(l.byCase[e.caseID], e)
	case e.scenario != "":
		l.byScenario[e.scenario] = append(l.byScenario[e.scenario], e)
	default:
		l.general = append(l.general, e)
	}
}

// Identity gives a digest of the file, on which the shards of a run must agree.
func (l *List) Identity() string {
	return results.Digest(slices.Values(l.file.Lines()))
}

// Unmatched gives a warning for each entry that names none of the checked cases.
func (l *List) Unmatched() []string {
	var warnings []string
	for _, e := range l.entries {
		// One file may serve both a run and a hunt.
		if e.matched || e.isGeneral() || e.scenario == Generated {
			continue
		}
		name := cmp.Or(e.caseID, e.scenario)
		warnings = append(warnings, fmt.Sprintf("%s: the known failure of %s matches no case", e.node.Place, name))
	}
	return warnings
}

// Uses counts the failures that were excused by each entry that allows a pass.
// The reports need the counts, since no status shows that the bug of such an entry has gone.
func (l *List) Uses() []results.KnownUse {
	var uses []results.KnownUse
	for _, e := range l.entries {
		if !e.allowsPass() || e.applied.Load() == 0 {
			continue
		}
		uses = append(uses, results.KnownUse{
			Line:    int(e.node.Place.Line),
			What:    cmp.Or(e.title, e.caseID, e.scenario),
			Excused: int(e.excused.Load()),
		})
	}
	return uses
}
