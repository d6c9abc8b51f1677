package ops

import "regexp"

// Backend is a library or a device that ops run on.
type Backend struct {
	// Name is its key in a case's `libraries`.
	Name string
	// Warning matches the lines of a process's output that are warnings. Its first group that matched is the text.
	Warning *regexp.Regexp
	// Start runs in every worker, before any handler.
	Start func(s Settings)
	// Loaded gives the version of the library that this worker holds, or "". It is asked after every step.
	Loaded func() string
}
