// Package shard splits a run's cases between processes that know nothing of each other.
package shard

import (
	"fmt"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/machine/cluster"
	"scenariorunner/engine/internal/results"
)

// Parse reads the value of --shard: I/N, or auto for the place that a launcher
// gave this process. For "" it gives the zero Shard, which holds every case.
func Parse(flag string, getenv func(string) string) (results.Shard, error) {
	switch strings.ToLower(strings.TrimSpace(flag)) {
	case "":
		return results.Shard{}, nil
	case "auto":
		s, err := cluster.Detect(getenv)
		if err != nil {
			return results.Shard{}, fmt.Errorf("--shard auto: %w", err)
		}
		return s, nil
	}
	s := cluster.Parse(flag)
	if !s.Valid() {
		return results.Shard{}, fmt.Errorf("--shard %q: give auto, or I/N with I from 1 to N, such as 2/4", flag)
	}
	return s, nil
}

// Job names the launcher's job that gave this process its place. It is "" unless the value of --shard
// is auto: a shard that is named by its number may be making up for a shard that a job has lost.
func Job(flag string, getenv func(string) string) string {
	if !strings.EqualFold(strings.TrimSpace(flag), "auto") {
		return ""
	}
	return cluster.Job(getenv)
}

// Holds reports whether the case at this place in the whole run belongs to s.
// Cases are dealt in turn, so that the slow end of a matrix is shared out too.
func Holds(s results.Shard, order int) bool {
	return s.Count == 0 || order%s.Count == s.Index-1
}

// Path puts the shard's number in the place of each %s. A run that is not split is number 1.
func Path(pattern string, s results.Shard) string {
	return strings.ReplaceAll(pattern, "%s", strconv.Itoa(max(s.Index, 1)))
}
