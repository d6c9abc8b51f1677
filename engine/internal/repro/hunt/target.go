package hunt

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"scenariorunner/engine/internal/lang/scenario"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results/known"
	"scenariorunner/ops"
)

// target is one install of the hunted library, with its generator.
type target struct {
	ops.Generator
	// backends holds all the back ends of the program.
	backends *machine.Set
	survey   *machine.Survey
	// machine runs every case under the survey's installs.
	machine *machine.Machine
	// known holds the titles that --known lists for every case on this install.
	known []known.Title
	// knownFor holds the further titles that it lists for each of the user's cases.
	knownFor map[*scenario.Case][]known.Title
	steering
}

// chooseBackend finds the back end that --target names.
func (h *Hunt) chooseBackend() error {
	names := h.Targets()
	if len(names) == 0 {
		return errors.New("no back end of this runner has a hunter")
	}
	if !slices.Contains(names, h.Target) {
		return fmt.Errorf("--target: there is no hunter for %q%s", h.Target, source.Suggest(h.Target, names))
	}
	h.backend = h.Find(h.Target)
	for _, v := range h.backend.Hunter.Vars {
		h.CommandVars = append(h.CommandVars, v.Name)
	}
	return nil
}

// readHunterVars takes the values of the hunter's vars from --set, or else their defaults.
func (h *Hunt) readHunterVars() error {
	sets := h.loader.Overrides
	h.hunterVars = map[string]string{}
	for _, v := range h.backend.Hunter.Vars {
		value, err := hunterValue(v, sets[v.Name])
		if err != nil {
			return err
		}
		h.hunterVars[v.Name] = value
	}

	// The user's scenarios may take any other name, and loading them has checked that they do.
	if h.own != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if !slices.Contains(h.CommandVars, name) {
			return fmt.Errorf("--set: without the paths of scenarios, a hunt in %s has no var %q%s",
				h.backend.DisplayName(), name, source.Suggest(name, h.CommandVars))
		}
	}
	return nil
}

// hunterValue gives the value of a hunter's var. set is the value of its --set, or nil.
func hunterValue(v ops.HunterVar, set *yamltree.Node) (string, error) {
	switch {
	case set == nil && len(v.Words) == 0:
		return "", nil
	case set == nil:
		return v.Words[0], nil
	case v.IsMap && set.Kind != yamltree.Map:
		return "", fmt.Errorf("--set %s takes a map, such as {name: value}", v.Name)
	case v.IsMap:
		text, err := json.Marshal(set.JSON())
		return string(text), err
	case set.Kind != yamltree.Scalar:
		return "", fmt.Errorf("--set %s takes one value in a hunt", v.Name)
	case len(v.Words) > 0 && !slices.Contains(v.Words, set.Text):
		return "", fmt.Errorf("--set %s has no value %q%s", v.Name, set.Text, source.Suggest(set.Text, v.Words))
	}
	return set.Text, nil
}

// findTargets makes a target for each combination of installs that cases run under.
func (h *Hunt) findTargets(m *machine.Machine) error {
	surveys := m.Serving()
	for _, survey := range surveys {
		// The user's cases have an axis for every library with several
		// installs. Generated programs run on the first install of the other libraries.
		if h.own == nil && !survey.DiffersOnlyIn(h.backend, surveys[0]) {
			continue
		}
		generator, err := survey.Generator(h.backend, h.hunterVars)
		if err != nil {
			return err
		}
		t := &target{Generator: generator, backends: h.Set, survey: survey}
		t.uses = map[string]traitUse{}
		if h.known != nil {
			h.listKnown(t)
		}
		h.targets = append(h.targets, t)
	}
	return nil
}

// listKnown gives a target the titles that --known lists for it.
// The target steers round the traits of the titles that hold for every case.
func (h *Hunt) listKnown(t *target) {
	t.known = h.known.Titles(t.survey)
	if h.own == nil {
		t.known = append(t.known, h.known.TitlesOfGenerated(t.survey)...)
	}
	for _, title := range t.known {
		t.avoid(title.Traits)
	}
	t.knownFor = map[*scenario.Case][]known.Title{}
	for i, c := range h.own {
		t.knownFor[&h.own[i]] = h.known.TitlesOf(c, t.survey)
	}
}
