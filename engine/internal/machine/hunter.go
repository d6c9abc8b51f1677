package machine

import (
	"errors"
	"fmt"

	"scenariorunner/ops"
)

// Targets names the back ends that have a hunter. The first is the default of `runner hunt`.
func (s *Set) Targets() []string {
	var names []string
	for _, b := range s.Backends {
		if b.Hunter != nil {
			names = append(names, b.Name)
		}
	}
	return names
}

// HuntConcerns gives the part of the machine that a hunt in a back end looks at: the
// library, all that its hunter needs, and the device, whose memory limits the jobs.
func (s *Set) HuntConcerns(b *ops.Backend) ops.Needs {
	concerns := ops.Using(b).With(b.Hunter.Needs).With(details)
	if s.Device() != nil {
		concerns = concerns.With(ops.NeedDevice)
	}
	return concerns
}

// Generator gives the generator of a back end's hunter for this survey's install.
// vars holds the values of [ops.Hunter.Vars].
func (s *Survey) Generator(b *ops.Backend, vars map[string]string) (ops.Generator, error) {
	needs := ops.Using(b).With(b.Hunter.Needs)
	lacking, err := s.Lacking(needs)
	if err != nil {
		return nil, err
	}
	if lacking != "" {
		return nil, errors.New(lacking)
	}

	var description ops.Description
	if b.Hunter.Ask != nil {
		settings, err := s.Settings(needs, Place{})
		if err != nil {
			return nil, err
		}
		settings.HunterVars = vars
		const keepWorker = false
		if err := s.ask(settings, nil, b.Hunter.Ask, &description, keepWorker); err != nil {
			return nil, fmt.Errorf("ask for the settings to draw: %w", err)
		}
	}
	description.Vars = vars

	// A broken device leaves a gap in the record, which the generator does without.
	concerns := s.choice.HuntConcerns(b)
	host, _ := s.Host(concerns)
	setByUser := s.withoutDefaults(concerns).Variables()
	allowed := func(name, value string) bool {
		if _, isSet := setByUser[name]; isSet {
			return false
		}
		return s.choice.Trust || s.choice.Tunable(name, value)
	}
	return b.Hunter.New(description, host, allowed)
}

// DiffersOnlyIn reports whether two surveys have the same install of every back end but b.
func (s *Survey) DiffersOnlyIn(b *ops.Backend, other *Survey) bool {
	for name, label := range s.at {
		if name != b.Name && other.at[name] != label {
			return false
		}
	}
	return true
}
