package connector

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"scenariorunner/ops"
	"scenariorunner/ops/connector/internal/model"
	"scenariorunner/ops/kit/python"
)

var hunter = &ops.Hunter{
	Ask:   &ops.Part[ops.None, ops.Description]{Name: "hunt/connector", Waits: true, Run: describeForHunt},
	Needs: ops.Using(python.Backend).With(ops.NeedDevice),
	Vars:  []ops.HunterVar{{Name: "adapter"}, {Name: "options", IsMap: true}},
	New:   newGenerator,
	// As over a network, a transfer then needs both of its ends to run.
	Env:          map[string]string{"UCX_TLS": "^sm"},
	Configure:    model.Configure,
	SlowStart:    true,
	Unexportable: true,
}

// huntedAdapter gives the value of --set adapter.
func huntedAdapter(vars map[string]string) (Choice, error) {
	name, err := absoluteIfFile(cmp.Or(vars["adapter"], "vllm"))
	return Choice{Adapter: name}, err
}

// absoluteIfFile lets a finding name the user's Python file from any folder.
func absoluteIfFile(name string) (string, error) {
	if !strings.HasSuffix(name, ".py") {
		return name, nil
	}
	return filepath.Abs(name)
}

// describeForHunt gives the adapter's account of its stack, as JSON.
func describeForHunt(c ops.Call, _ ops.None) (ops.Description, error) {
	choice, err := huntedAdapter(c.Settings().HunterVars)
	if err != nil {
		return ops.Description{}, err
	}
	if err := choice.check(); err != nil {
		return ops.Description{}, err
	}
	adapter := source{Name: choice.Adapter}
	if choice.isFile() {
		if !c.Settings().Trust {
			return ops.Description{}, fmt.Errorf("the adapter %s is code, which needs --trust", choice.Adapter)
		}
		adapter.Folder = filepath.Dir(choice.Adapter)
		adapter.File.Path = choice.Adapter
		if adapter.File.Data, err = os.ReadFile(choice.Adapter); err != nil {
			return ops.Description{}, err
		}
	}
	var account json.RawMessage
	err = adapter.describe(c, &account)
	return ops.Description{Text: string(account)}, err
}

func newGenerator(d ops.Description, _ ops.Host, _ func(name, value string) bool) (ops.Generator, error) {
	choice, err := huntedAdapter(d.Vars)
	if err != nil {
		return nil, err
	}
	g := &model.Generator{Adapter: choice.Adapter}
	if err := json.Unmarshal([]byte(d.Text), &g.Stack); err != nil {
		return nil, fmt.Errorf("read the adapter's DEFAULTS: %w", err)
	}
	if err := json.Unmarshal([]byte(cmp.Or(d.Vars["options"], "{}")), &g.Options); err != nil {
		return nil, fmt.Errorf("read --set options: %w", err)
	}
	for name, value := range g.Options {
		if text, isText := value.(string); isText {
			if g.Options[name], err = absoluteIfFile(text); err != nil {
				return nil, err
			}
		}
	}
	return g, nil
}
