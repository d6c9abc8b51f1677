package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/expr"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/ops"
)

// Terms are the conditions under which a case reached its verdict.
// A pass makes up for a failure only if it has the same settings, and checks that are at least as strict.
type Terms struct {
	// Emulation ranks how much was emulated, from 0 for nothing, as [emulationRank] does.
	Emulation int `json:"emulation,omitempty"`
	// Compared, Under, Limits, Versions and Libraries are as in [Case].
	Compared  int               `json:"compared,omitempty"`
	Under     []string          `json:"under,omitempty"`
	Limits    []Limit           `json:"limits,omitempty"`
	Versions  map[string]string `json:"versions,omitempty"`
	Libraries Libraries         `json:"libraries,omitempty"`
	// Set holds the values of --set.
	Set []string `json:"set,omitempty"`
	// Variables holds the libraries' variables that were in force.
	Variables map[string]string `json:"variables,omitempty"`

	// Seed is the value of --seed. It is nil in a debt that an older version of the runner wrote.
	Seed *uint64 `json:"seed,omitempty"`
	// TimeoutS is the value of --timeout, in seconds. It is 0 in a debt that an older version of the runner wrote.
	TimeoutS float64 `json:"timeout_s,omitempty"`
	// Rounds is the value of --repeat. It is 0 in the debt of a run without that flag. It is also 0 in a trend,
	// which calls a case flaky if it has failed in only some rounds.
	Rounds int `json:"rounds,omitempty"`
	// Known holds digests of entries in the --known file: see [Case.Known].
	Known []string `json:"known,omitempty"`
	// WithKnown, in the terms of a pass, says that the run had --known. In the terms of a failure, it demands that
	// flag. It is set for an xpass under --known, which a rerun could otherwise clear by leaving the flag out.
	WithKnown bool `json:"with_known,omitempty"`

	// timedOut says that the failure was a timeout.
	timedOut bool
	// figures holds the metrics of a pass, which must keep within the failure's Limits.
	figures map[string]map[string]float64
}

// DefaultTimeout is the limit for a step when neither its scenario nor --timeout gives one.
const DefaultTimeout = 30 * time.Second

// Timeout gives TimeoutS as a duration.
func (t Terms) Timeout() time.Duration {
	return time.Duration(math.Round(t.TimeoutS * float64(time.Second)))
}

// Limit is the worst value that a baseline and its tolerance allow for a figure.
type Limit struct {
	Step          string  `json:"step"`
	Field         string  `json:"field"`
	Emulated      bool    `json:"emulated,omitempty"`
	LowerIsBetter bool    `json:"lower_is_better"`
	Worst         float64 `json:"worst"`
}

// TermsRule says how closely a pass must keep to the terms of a failure.
type TermsRule int

const (
	// InRerun is the rule of a rerun, whose verdict replaces the first run's, so that nothing may be easier.
	InRerun TermsRule = iota
	// InTrend is the rule of a trend, in which an upgrade can be the fix, and each run has its own seed and --known.
	InTrend
)

// TermsOfPass gives the terms on which one of the run's cases has passed.
func (r *Run) TermsOfPass(c *Case) Terms {
	terms := r.termsOf(c)
	terms.figures = c.Metrics
	return terms
}

// Demands gives the terms on which a pass would make up for a failed or unfinished case of the run.
func (r *Run) Demands(c *Case) Terms {
	terms := r.termsOf(c)
	terms.Limits = c.Limits
	terms.WithKnown = c.Status == XPass && c.Known != nil
	terms.timedOut = slices.ContainsFunc(c.Failures(), func(f *Failure) bool { return f.Code == ops.Timeout })
	terms.Emulation = c.EmulationAllowed(r.OriginOf(c).Host)
	r.completeEarlierDemands(c, &terms)
	return terms
}

// termsOf gives the terms that passes and failures both have.
func (r *Run) termsOf(c *Case) Terms {
	origin := r.OriginOf(c)
	host := origin.Host
	seed := origin.Seed
	terms := Terms{
		Emulation: c.EmulationUsed(host),
		Compared:  c.Compared,
		Under:     c.Under,
		Versions:  c.Versions,
		Libraries: c.Libraries,
		Set:       r.SetOf(c),
		Variables: host.Env,
		Seed:      &seed,
		TimeoutS:  cmp.Or(c.TimeoutS, timeoutInCommand(c.Rerun), DefaultTimeout.Seconds()),
		Known:     c.Known,
	}
	if len(host.Config) > 0 && c.Versions != nil {
		terms.Variables = host.Variables()
	}
	return terms
}

// Shortfall says why a pass on these terms does not make up for a failure, as in "without --launch".
// It is "" if the pass does.
func (t Terms) Shortfall(demanded Terms, rule TermsRule) string {
	if weaker := t.weakerCheck(demanded); weaker != "" {
		return weaker
	}
	if change := firstChange(setsByName(demanded.Set), setsByName(t.Set)); change != "" {
		return "with other --set values: " + change
	}
	if longer := t.longerTimeout(demanded); longer != "" && (rule == InRerun || demanded.timedOut) {
		return longer
	}
	if t.Rounds < demanded.Rounds {
		return fmt.Sprintf("with --repeat %d, where it had %d", t.Rounds, demanded.Rounds)
	}
	if other := t.otherSeedOrExcuse(demanded); other != "" && rule == InRerun {
		return other
	}
	upgraded := false
	for _, change := range t.versionChanges(demanded) {
		if rule == InRerun || expr.CompareVersions(change.now, change.was) < 0 {
			return fmt.Sprintf("on %s %s, where it had %s",
				change.backend, cmp.Or(change.now, ops.Absent), cmp.Or(change.was, ops.Absent))
		}
		upgraded = true
	}
	// A newer install brings configuration files and paths of its own.
	if change := firstChange(withoutLocal(demanded.Variables), withoutLocal(t.Variables)); change != "" && !upgraded {
		return "with other variables: " + change
	}
	return t.exceededLimit(demanded)
}

// longerTimeout describes a --timeout that gave the pass more time than the failure had, or gives "".
func (t Terms) longerTimeout(demanded Terms) string {
	if demanded.TimeoutS == 0 || t.TimeoutS <= demanded.TimeoutS {
		return ""
	}
	return fmt.Sprintf("with --timeout %v, where it had %v", t.Timeout(), demanded.Timeout())
}

// otherSeedOrExcuse describes how --seed or --known has made the pass easier, or gives "".
func (t Terms) otherSeedOrExcuse(demanded Terms) string {
	isNew := func(entry string) bool { return !slices.Contains(demanded.Known, entry) }
	switch {
	case demanded.Seed != nil && *t.Seed != *demanded.Seed:
		return fmt.Sprintf("with the seed %d, where it had %d", *t.Seed, *demanded.Seed)
	case slices.ContainsFunc(t.Known, isNew):
		return "with an excuse from --known that it did not have"
	case demanded.WithKnown && !t.WithKnown:
		return "without --known"
	}
	return ""
}

// withoutLocal drops the variables that a scheduler sets anew for each job.
func withoutLocal(variables map[string]string) map[string]string {
	variables = maps.Clone(variables)
	maps.DeleteFunc(variables, func(name, _ string) bool { return machine.IsLocal(name) })
	return variables
}

// weakerCheck names a check that the failure had and the pass lacks, or gives "".
func (t Terms) weakerCheck(demanded Terms) string {
	if t.Emulation > demanded.Emulation {
		return "on an emulated back end, where it had a real one"
	}
	for _, flag := range demanded.Under {
		if !slices.Contains(t.Under, flag) {
			return "without " + flag
		}
	}
	if t.Compared < demanded.Compared {
		return fmt.Sprintf("with %d of its %d figures compared with a --baseline", t.Compared, demanded.Compared)
	}
	return ""
}

// exceededLimit names a figure of the pass that the failure's baseline and tolerance would have refused, or gives "".
func (t Terms) exceededLimit(demanded Terms) string {
	for _, limit := range demanded.Limits {
		value, measured := t.figures[limit.Step][limit.Field]
		// Real and emulated figures are never compared.
		if !measured || limit.Emulated != (t.Emulation > 0) {
			continue
		}
		if Exceeds(Loss(limit.LowerIsBetter, limit.Worst, value), 0) {
			return fmt.Sprintf("with a looser --baseline or --tolerance: %s.%s is %.4g, and its limit was %.4g",
				limit.Step, limit.Field, value, limit.Worst)
		}
	}
	return ""
}

// versionChange is a library that had one version in a failure, and has another in a pass.
type versionChange struct{ backend, was, now string }

// versionChanges compares the libraries of the case as a whole, and then those of each process,
// which may name an install of its own. A library counts only if both runs have used it.
func (t Terms) versionChanges(demanded Terms) []versionChange {
	var changes []versionChange
	for _, backend := range slices.Sorted(maps.Keys(t.Versions)) {
		was, used := demanded.Versions[backend]
		if now := t.Versions[backend]; used && now != was {
			changes = append(changes, versionChange{backend, was, now})
		}
	}
	for _, library := range slices.Concat(demanded.Libraries.sorted(), t.Libraries.sorted()) {
		was := demanded.versionIn(library.proc, library.backend)
		now := t.versionIn(library.proc, library.backend)
		if was != "" && now != "" && now != was {
			changes = append(changes, versionChange{library.backend, was, now})
		}
	}
	return changes
}

// versionIn gives the version of a library in one process, or "" if the case has not used the library.
func (t Terms) versionIn(proc, backend string) string {
	return cmp.Or(t.Libraries[proc][backend], t.Versions[backend])
}

// setsByName gives the value that each var gets from a list of --set, in which a later value replaces an earlier.
func setsByName(sets []string) map[string]string {
	values := map[string]string{}
	for _, set := range sets {
		name, value, _ := strings.Cut(set, "=")
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return values
}

// firstChange describes the first name whose value differs, as in `n was "2", and is unset`. It is "" if none does.
func firstChange(was, now map[string]string) string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range names {
		before := spellValue(was, name)
		after := spellValue(now, name)
		if before != after {
			return fmt.Sprintf("%s was %s, and is %s", name, before, after)
		}
	}
	return ""
}

func spellValue(values map[string]string, name string) string {
	value, isSet := values[name]
	if !isSet {
		return "unset"
	}
	return fmt.Sprintf("%q", value)
}
