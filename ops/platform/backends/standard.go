// Package backends joins a program's back ends into the one machine that the
// engine sees, and declares those that come with every [ops.Platform].
package backends

import (
	"regexp"

	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// Standard gives the back ends that every platform has.
func Standard(p ops.Platform) []ops.Backend {
	return []ops.Backend{{
		Name:    "ucx",
		Warning: regexp.MustCompile(`(?m)^.*?(?:\bWARN\b[ :]*(.+)|\bUC[XM] +((?:ERROR|FATAL) .+))$`),
		Loaded:  ucx.Loaded,
		Start: func(s ops.Settings) {
			if !s.Trust {
				ucx.Rules.Allowed = p.Tunable
			}
			if s.Untuned {
				ucx.Rules.Hidden = p.Tunable
			}
		},
	}}
}
