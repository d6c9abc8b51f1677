package ucx

import "sync"

var prepared sync.Once

// Prepare readies a worker for any UCX that it may load, ours or another library's. Only its first call counts.
//
// Unless the situation is trusted, the current folder's ucx.conf sets only tunable variables.
// With untuned, no file of the user's sets those, since the scenario holds the variables that it needs.
func Prepare(s Situation, tunable func(name, value string) bool, untuned bool) {
	prepared.Do(func() {
		if !s.Trusted {
			Rules.Allowed = tunable
		}
		if untuned {
			Rules.Hidden = tunable
		}
		confineProcess(s)
		confineListeners(s.Trusted, RDMAPorts())
	})
}
