package cli

import (
	"runtime/debug"
	"sync"

	"scenariorunner/engine/internal/worker"
)

// commit is set by the linker.
var commit string

// buildCommit gives the commit that the program was built from.
var buildCommit = sync.OnceValue(findCommit)

func findCommit() string {
	if commit != "" {
		return commit
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return worker.UnknownVersion
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	revision := settings["vcs.revision"]
	if revision == "" {
		return worker.UnknownVersion
	}
	const length = 12
	revision = revision[:min(len(revision), length)]
	if settings["vcs.modified"] == "true" {
		revision += "-dirty"
	}
	return revision
}
