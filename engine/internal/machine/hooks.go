package machine

import (
	"maps"

	"scenariorunner/ops"
)

// This file calls the back ends' hooks that run in a worker.

// Boot is what a worker must do before it loads any library.
type Boot struct {
	// Defaults are variables to set, unless the user has set or unset them.
	Defaults map[string]string
	// Executable is another build of the program for the worker to become, or "".
	// AskedBy names the back end that wants it.
	Executable, AskedBy string
	// Wrapper is the command that the worker is to run under, or nil.
	Wrapper []string
}

// Boot asks each back end what a worker with these settings must do first.
func (s *Set) Boot(settings ops.Settings) (Boot, error) {
	boot := Boot{Defaults: map[string]string{}}
	for _, b := range s.Backends {
		if b.Defaults != nil {
			maps.Copy(boot.Defaults, b.Defaults(settings))
		}
		if b.Executable != nil && settings.Uses(b.Name) && s.Displaced(b) == "" {
			path, err := b.Executable(settings)
			if err != nil {
				return Boot{}, err
			}
			if path != "" {
				boot.Executable = path
				boot.AskedBy = b.Name
			}
		}
		if b.Wrap != nil {
			words, err := b.Wrap(settings)
			if err != nil {
				return Boot{}, err
			}
			boot.Wrapper = append(boot.Wrapper, words...)
		}
	}
	return boot, nil
}

// Start readies a worker that has its environment.
func (s *Set) Start(settings ops.Settings) {
	for _, b := range s.Backends {
		if b.Start != nil {
			b.Start(settings, s.Tunable)
		}
	}
}

// Inspect gives the first error that a back end sees in this worker, or else err.
func (s *Set) Inspect(c ops.Call, after ops.Moment, err error) error {
	for _, b := range s.Backends {
		if b.Inspect == nil {
			continue
		}
		if found := b.Inspect(c, after); found != nil {
			return found
		}
	}
	return err
}

// EndCase tells the back ends that a worker is about to release the resources of its case.
func (s *Set) EndCase(c ops.Call) {
	for _, b := range s.Backends {
		if b.EndCase != nil {
			b.EndCase(c)
		}
	}
}

// Stop tells the back ends that a worker ends.
func (s *Set) Stop() {
	for _, b := range s.Backends {
		if b.Stop != nil {
			b.Stop()
		}
	}
}

// NewlyLoaded gives the versions of the libraries that this worker holds and known lacks, and adds them to known.
func (s *Set) NewlyLoaded(known map[string]string) map[string]string {
	var versions map[string]string
	for _, b := range s.Backends {
		if b.Loaded == nil || known[b.Name] != "" {
			continue
		}
		version := b.Loaded()
		if version == "" {
			continue
		}
		if versions == nil {
			versions = map[string]string{}
		}
		versions[b.Name] = version
		known[b.Name] = version
	}
	return versions
}
