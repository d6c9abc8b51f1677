package scenario

import (
	"maps"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/yamleval"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/secret"
)

// inheritedVariableCost is the work of copying one variable of the scenario's `env` to a process.
const inheritedVariableCost = 4

// readEnv gives the variables of base with those of an `env` laid over them. It does not change base.
// A nil value stands for a variable that is to be unset.
func (l *Loader) readEnv(r *yamleval.Reader, n *yamltree.Node, base map[string]*string) map[string]*string {
	if !r.IsMap(n, yamleval.Subject{Owner: "env"}) || !r.Spend(n, inheritedVariableCost*len(base)) {
		return base
	}
	env := make(map[string]*string, len(base)+len(n.Keys))
	maps.Copy(env, base)
	for i, name := range n.Keys {
		var text string
		value := r.Text(n.Items[i])
		switch {
		case value == nil:
			// The value is unknown, but the name can still be checked.
		case value.IsNull():
			env[name.Text] = nil
		case !isScalar(value):
			r.Errorf(value,
				"the variable %s must be text, a number or null, not %s", name.Text, yamleval.Describe(value))
		default:
			text = value.Text
			env[name.Text] = &text
		}
		l.checkVariable(r, name, text)

		// Without trust, a scenario sets only variables that tune, which hold no credentials.
		if text == "" || !l.Trust {
			continue
		}
		if l.Backends.Records(name.Text) {
			secret.Learn(name.Text, text)
		} else {
			secret.LearnPassed(name.Text, text)
		}
	}
	return env
}

// checkVariable reports a variable that no process can have, or that needs trust which the user has not given.
func (l *Loader) checkVariable(r *yamleval.Reader, name *yamltree.Node, value string) {
	malformed := name.Text == "" || strings.ContainsAny(name.Text, "=\x00") || strings.Contains(value, "\x00")
	if malformed {
		r.Errorf(name, "%s cannot be set as a variable", exprvalue.Show(name.Text))
		return
	}
	if !l.Trust && !l.Backends.Tunable(name.Text, value) {
		r.Errorf(name,
			"setting %s=%s needs --trust: without it, env takes only the %s variables that tune and do nothing else",
			name.Text, value, l.Backends.Titles())
	}
}

func isScalar(n *yamltree.Node) bool {
	_, isResult := n.Value.(*exprvalue.Object)
	return n.Kind == yamltree.Scalar && !isResult
}
