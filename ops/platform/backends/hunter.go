package backends

import (
	"errors"
	"fmt"

	"scenariorunner/ops"
)

// Hunters lists those that the back ends have.
func (l List) Hunters() (hunters []*ops.Hunter) {
	for _, b := range l {
		if b.Hunter != nil {
			hunters = append(hunters, b.Hunter)
		}
	}
	return hunters
}

// Generator gives a hunter's generator for this install. Without --trust, it draws only what `env` may set.
func (v *Survey) Generator(hunter *ops.Hunter, ask ops.Prober) (ops.Generator, error) {
	needs := Declared(hunter.Needs, nil)
	if lacking, err := v.Lacking(needs); err != nil {
		return nil, err
	} else if lacking != "" {
		return nil, errors.New(lacking)
	}
	var description ops.Description
	settings, err := v.Settings(needs, Place{})
	if err == nil {
		err = ask(settings, hunter.Ask, &ops.None{}, &description)
	}
	if err != nil {
		return nil, fmt.Errorf("ask for the settings to draw: %w", err)
	}
	host, _ := v.Host(Everything) // What it cannot tell, the generator does without.
	return hunter.New(description, host, func(name, value string) bool { return v.choice.Trust || v.choice.Tunable(name, value) })
}
