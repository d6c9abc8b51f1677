package describe

import (
	"slices"
	"testing"

	"scenariorunner/engine/internal/machine"
	"scenariorunner/engine/internal/results"
)

func TestAnAxisWhoseLibraryIsNotUsedGetsNoLine(t *testing.T) {
	run := &results.Run{Installs: []machine.Install{
		{Axis: "ucx", Title: "UCX", Name: "a", Version: "1.13"},
		{Axis: "ucx", Title: "UCX", Name: "b", Version: "1.22"},
		{Axis: "nixl", Title: "NIXL", Name: "x", Version: "1.5"},
		{Axis: "nixl", Title: "NIXL", Name: "y", Version: "1.6"},
	}}
	// No case tells of a library, as when a program uses it. The verdicts follow UCX alone.
	for ucx, status := range map[string]results.Status{"a": results.Fail, "b": results.Pass} {
		for _, nixl := range []string{"x", "y"} {
			axes := []results.Axis{{Name: "ucx", Value: ucx}, {Name: "nixl", Value: nixl}}
			run.Cases = append(run.Cases, results.Case{Scenario: "f", Axes: axes, Status: status})
			run.Summary.Add(status)
		}
	}
	want := []string{"f fails on UCX 1.13 (a) alone; it passes on 1.22"}
	if got := Versions(run); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
