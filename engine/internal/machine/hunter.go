package machine

import (
	"errors"
	"fmt"
	"slices"

	"scenariorunner/ops"
)

// WithHunters lists the back ends that can be hunted in.
func (s *Set) WithHunters() ops.Backends {
	return slices.DeleteFunc(slices.Clone(s.Backends), func(b *ops.Backend) bool { return b.Hunter == nil })
}

// Generator gives the generator of a back end's hunter for this survey's install.
// Without --trust, it draws only what `env` may set.
func (s *Survey) Generator(b *ops.Backend) (ops.Generator, error) {
	needs := ops.Using(b).With(b.Hunter.Needs)
	lacking, err := s.Lacking(needs)
	if err != nil {
		return nil, err
	}
	if lacking != "" {
		return nil, errors.New(lacking)
	}
	var description ops.Description
	if err := s.Ask(needs, b.Hunter.Ask, &description, false); err != nil {
		return nil, fmt.Errorf("ask for the settings to draw: %w", err)
	}
	host, _ := s.Host(Everything) // What it cannot tell, the generator does without.
	allowed := func(name, value string) bool { return s.choice.Trust || s.choice.Tunable(name, value) }
	return b.Hunter.New(description, host, allowed)
}
