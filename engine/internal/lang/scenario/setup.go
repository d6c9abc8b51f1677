package scenario

import (
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

// Setup is a scenario's header, with the values of one case.
type Setup struct {
	Requires    ops.Needs
	Skip, XFail Mark
	Isolate     bool
	// Timeout is 0 if the scenario gives none.
	Timeout time.Duration
	// Procs holds the processes by name. Cases may share the map, so nothing may change it.
	Procs map[string]Proc

	groups []procGroup
}

// Mark is the value of `skip` or `xfail`.
type Mark struct {
	Applies yamleval.Truth
	Reason  string
	// Codes lists the failures that an `xfail` excuses. It is empty for any failure.
	Codes []ops.Code
	// Node is the key `skip` or `xfail`.
	Node *yamltree.Node
}

// Setup reads a scenario's header with a reader whose scope holds a case's names.
func (l *Loader) Setup(s *Scenario, r *yamleval.Reader) Setup {
	var setup Setup
	setup.Skip = readMark(r, s.Root, "skip")
	setup.XFail = readMark(r, s.Root, "xfail")
	var requires []string
	r.Key(l.Catalog.Scenario, s.Root, "requires", &requires)
	setup.Requires = ops.Requiring(requires...)
	r.Key(grammar.Scenario, s.Root, "isolate", &setup.Isolate)
	setup.Timeout = Timeout(r, grammar.Scenario, s.Root)
	l.readProcs(r, s.Root, &setup)
	return setup
}

// Timeout reads the key `timeout` of a scenario or a step whose form is f. It gives 0 if the key is absent.
func Timeout(r *yamleval.Reader, f *grammar.Form, owner *yamltree.Node) time.Duration {
	var limit time.Duration
	known := r.Key(f, owner, "timeout", &limit)
	if known && limit == 0 {
		r.Errorf(owner.Get("timeout"), "a timeout of 0 would leave no time at all")
	}
	return limit
}

// readMark reads the key `skip` or `xfail`.
func readMark(r *yamleval.Reader, root *yamltree.Node, key string) Mark {
	n := root.Get(key)
	if n == nil {
		return Mark{Applies: yamleval.False}
	}
	f := grammar.Scenario.Field(key).Form
	if n.Kind != yamltree.Map {
		if n.Kind != yamltree.Broken {
			r.Errorf(n, "%s must be %s, not %s", key, f, yamleval.Describe(n))
		}
		return Mark{Applies: yamleval.Undecided}
	}
	r.CheckKeys(f, n, yamleval.Subject{Owner: key}, "key")

	mark := Mark{Applies: r.Condition(n.Get("if")), Node: root.Key(key)}
	r.Key(f, n, "reason", &mark.Reason)
	mark.Reason = Abridged(mark.Reason)
	if mark.Reason == "" {
		mark.Reason = "marked " + key + " with no reason"
	}
	if f.Field("error") != nil {
		r.Key(f, n, "error", &mark.Codes)
	}
	return mark
}

// Abridged cuts a long text short, for a text that the result of every case keeps.
func Abridged(text string) string {
	const longest = 2000
	if len(text) <= longest {
		return text
	}
	text = secret.Hide(text) // A credential must be masked before a cut can split it.
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
