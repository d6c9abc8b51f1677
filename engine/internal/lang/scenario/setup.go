package scenario

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"scenariorunner/engine/internal/lang/exprvalue"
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
	Procs   map[string]Proc
	groups  []group
}

// Mark is `skip` or `xfail`.
type Mark struct {
	Applies yamleval.Truth
	Reason  string
	Codes   []ops.Code
	Node    *yamltree.Node
}

// Setup reads a scenario's header with a reader whose scope holds a case's names.
func (l *Loader) Setup(s *Scenario, r *yamleval.Reader) Setup {
	setup := Setup{Skip: mark(r, s.Root, "skip"), XFail: mark(r, s.Root, "xfail")}
	var requires []string
	r.Key(l.Catalog.Scenario, s.Root, "requires", &requires)
	setup.Requires = ops.Requiring(requires...)
	r.Key(grammar.Scenario, s.Root, "isolate", &setup.Isolate)
	setup.Timeout = Timeout(r, grammar.Scenario, s.Root)
	l.readProcs(r, s.Root, &setup)
	return setup
}

// Timeout reads the key of that name, or gives 0.
func Timeout(r *yamleval.Reader, f *grammar.Form, owner *yamltree.Node) (limit time.Duration) {
	if owner.Get("timeout") != nil && r.Key(f, owner, "timeout", &limit) && limit == 0 {
		r.Errorf(owner.Get("timeout"), "a timeout of 0 would leave no time at all")
	}
	return limit
}

func mark(r *yamleval.Reader, root *yamltree.Node, key string) Mark {
	n := root.Get(key)
	if n == nil {
		return Mark{Applies: yamleval.False}
	}
	f, about := grammar.Scenario.Field(key).Form, yamleval.Subject{Owner: key}
	if n.Kind != yamltree.Map {
		if n.Kind != yamltree.Broken {
			r.Errorf(n, "%s must be %s, not %s", key, f, yamleval.Describe(n))
		}
		return Mark{Applies: yamleval.Undecided}
	}
	r.CheckKeys(f, n, about, "key")
	m := Mark{Applies: r.Condition(n.Get("if")), Node: root.Key(key)}
	r.Key(f, n, "reason", &m.Reason)
	m.Reason = cmp.Or(Abridged(m.Reason), "marked "+key+" with no reason")
	if f.Field("error") != nil {
		r.Key(f, n, "error", &m.Codes)
	}
	return m
}

// Abridged bounds a text that each case's result keeps.
func Abridged(text string) string {
	const longest = 2000
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

// env gives the variables of an `env`, over those of base, which it does not change.
func (l *Loader) env(r *yamleval.Reader, n *yamltree.Node, base map[string]*string) map[string]*string {
	if !r.IsMap(n, yamleval.Subject{Owner: "env"}) || !r.Spend(n, 4*len(base)) {
		return base
	}
	env := make(map[string]*string, len(base)+len(n.Keys))
	maps.Copy(env, base)
	for i, name := range n.Keys {
		var text string
		switch item := r.Text(n.Items[i]); {
		case item == nil:
		case item.IsNull():
			env[name.Text] = nil
		case !isScalar(item):
			r.Errorf(item, "the variable %s must be text, a number or null, not %s", name.Text, yamleval.Describe(item))
		default:
			text = item.Text
			env[name.Text] = &text
		}
		if name.Text == "" || strings.ContainsAny(name.Text, "=\x00") || strings.Contains(text, "\x00") {
			r.Errorf(name, "%s cannot be set as a variable", exprvalue.Show(name.Text))
		} else if !l.Trust && !l.Backends.Tunable(name.Text, text) {
			r.Errorf(name, "setting %s=%s needs --trust: without it, env takes only the %s variables that tune and do nothing else", name.Text, text, l.Backends.Titles())
		}
		// Without trust, a scenario sets only variables that tune.
		if text != "" && l.Trust && l.Backends.Records(name.Text) {
			secret.Learn(name.Text, text)
		}
	}
	return env
}

func isScalar(n *yamltree.Node) bool {
	_, object := n.Value.(*exprvalue.Object)
	return n.Kind == yamltree.Scalar && !object
}
