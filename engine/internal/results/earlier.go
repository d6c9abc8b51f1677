package results

import (
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"scenariorunner/engine/internal/lang/exprvalue"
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

	// An earlier runner recorded no entries of --known, and named that file only in the rerun command.
	if c.Status == XPass && valuesInCommand(c.Rerun, "--known") != nil {
		demands.WithKnown = true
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

// PredatesRows reports whether an earlier runner recorded this failure where the same step now sorts a cache's rows.
// That runner listed elements, under one title for all wrong data or under none. So the two texts cannot be compared.
func (f *Failure) PredatesRows(now *Failure) bool {
	hasEarlierTitle := f.Title == "" || f.Title == "mismatch: the compared data differs"
	return hasEarlierTitle && f.Rows == nil && now.Rows != nil
}

// timeoutInCommand gives the seconds of --timeout in a case's rerun command, or 0.
// The results of earlier runners have the value only there.
func timeoutInCommand(command string) float64 {
	var timeout time.Duration
	for _, text := range valuesInCommand(command, "--timeout") {
		timeout, _ = exprvalue.Duration(text) // The earlier runner has accepted it.
	}
	return timeout.Seconds()
}

// valuesInCommand finds the values of a flag in a shell command.
func valuesInCommand(command, flag string) []string {
	var values []string
	words, _ := shellquote.Split(command)
	for i := 1; i < len(words); i++ {
		if words[i-1] == flag {
			values = append(values, words[i])
		}
	}
	return values
}
