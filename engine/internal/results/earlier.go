package results

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

// This file makes up for the facts that the results of earlier runners lack.

// completeEarlier fills in the fields that an earlier runner did not have to write.
func (r *Run) completeEarlier() {
	for i, install := range r.Installs {
		// An install names no axis if its runner had only one kind.
		if install.Axis == "" {
			r.Installs[i].Axis = "ucx"
			r.Installs[i].Title = "UCX"
		}
	}
}

// earlierLibraries names the back ends whose versions an earlier runner recorded for the machine, and for no case.
var earlierLibraries = []string{"ucx", "nixl"}

// completeEarlierDemands adds the terms of a failed case that an earlier runner did not record.
func (r *Run) completeEarlierDemands(c *Case, demands *Terms) {
	// The first release left no trace of its baseline but the message, and gave no failure a title.
	if f := c.Failure; f != nil && f.Title == "" && strings.Contains(f.Message, "worse than the baseline's") {
		demands.Compared = max(demands.Compared, 1)
	}

	// The later pass will tell which libraries the case uses. With several installs, the machine has no single version.
	if c.Versions != nil || len(r.Installs) > 0 {
		return
	}
	demands.Versions = map[string]string{}
	for _, backend := range earlierLibraries {
		if version := r.OriginOf(c).Host.Version(backend); version != "" {
			demands.Versions[backend] = version
		}
	}
}

// setsInCommand finds the values of --set in a shell command.
func setsInCommand(command string) []string {
	var sets []string
	words, _ := shellquote.Split(command)
	for i := 1; i < len(words); i++ {
		if words[i-1] == "--set" {
			sets = append(sets, words[i])
		}
	}
	return sets
}
