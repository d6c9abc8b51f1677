package backends

import (
	"maps"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Set is a program's back ends on its platform. Its methods stand for all of them together.
type Set struct {
	List
	Platform ops.Platform
	probes   map[*ops.Backend]ops.Handler
}

// Join puts back ends on a platform.
func Join(platform ops.Platform, list List) *Set {
	s := &Set{List: list, Platform: platform, probes: map[*ops.Backend]ops.Handler{}}
	for _, b := range list {
		if b.Probe != nil {
			s.probes[b] = &ops.Part[ops.None, ops.Finding]{
				Name: "probe/" + b.Name, Run: func(c ops.Call, _ ops.None) (ops.Finding, error) { return b.Probe(c) },
			}
		}
	}
	return s
}

// Probes lists the handlers that a [Survey] asks for.
func (s *Set) Probes() []ops.Handler {
	probes := slices.Clone(s.Platform.Probes())
	for _, b := range s.List {
		if b.Probe != nil {
			probes = append(probes, s.probes[b])
		}
	}
	for _, hunter := range s.Hunters() {
		probes = append(probes, hunter.Ask)
	}
	return probes
}

// Tunable reports whether a scenario may set the variable without --trust.
func (s *Set) Tunable(name, value string) bool {
	return s.Platform.Tunable(name, value) ||
		slices.ContainsFunc(s.List, func(b *ops.Backend) bool { return b.Tunable != nil && b.Tunable(name, value) })
}

// Portable gives those of a record's variables that may be taken to another machine.
// A list of visible devices only means something where it was made.
func (s *Set) Portable(h ops.Host) map[string]string {
	variables := h.Variables()
	maps.DeleteFunc(variables, func(name, value string) bool {
		return !s.Tunable(name, value) || strings.HasSuffix(name, "_VISIBLE_DEVICES") || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00")
	})
	return variables
}

// Boot says what a worker must do before it loads any library, and which command it is to run under.
func (s *Set) Boot(settings ops.Settings) (boot ops.Boot, wrappers []string, err error) {
	if boot, err = s.Platform.Boot(settings); err != nil {
		return boot, nil, err
	}
	defaults := map[string]string{}
	maps.Copy(defaults, boot.Defaults)
	for _, b := range s.List {
		if b.Defaults != nil && (b.Probe == nil || settings.Uses(b.Name)) {
			maps.Copy(defaults, b.Defaults(settings))
		}
		if b.Wrap != nil {
			words, err := b.Wrap(settings)
			if err != nil {
				return boot, nil, err
			}
			wrappers = append(wrappers, words...)
		}
	}
	boot.Defaults = defaults
	return boot, wrappers, nil
}

// Start readies a worker that has its environment.
func (s *Set) Start(settings ops.Settings) {
	for _, b := range s.List {
		if b.Start != nil {
			b.Start(settings, s.Tunable)
		}
	}
}

// Inspect gives the first error that a back end sees in this worker, or else err.
func (s *Set) Inspect(c ops.Call, after ops.Moment, err error) error {
	for _, b := range s.List {
		if b.Inspect == nil {
			continue
		} else if found := b.Inspect(c, after); found != nil {
			return found
		}
	}
	return err
}

// NewlyLoaded gives the versions of the libraries that this worker holds and known lacks, and adds them to it.
func (s *Set) NewlyLoaded(known map[string]string) (versions map[string]string) {
	for _, b := range s.List {
		if b.Loaded == nil || known[b.Name] != "" {
			continue
		}
		if version := b.Loaded(); version != "" {
			if versions == nil {
				versions = map[string]string{}
			}
			versions[b.Name], known[b.Name] = version, version
		}
	}
	return versions
}

// OnGPU reports whether a worker with these settings opens a real GPU.
func OnGPU(s ops.Settings) bool { return s.Device == ops.CUDA }
