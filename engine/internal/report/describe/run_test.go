package describe_test

import (
	"testing"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

func TestEmulationNamesOnlyWhatWasTouched(t *testing.T) {
	const laptop, server = 1, 2
	for want, cases := range map[string][]results.Case{
		"":                            {{Machine: laptop}},
		"the device, in 1 of 2 cases": {{Machine: laptop}, {Machine: laptop, Emulated: true}},
		"GDRCopy, in 1 of 1 case":     {{Machine: server, Emulated: true, EmulatedGDR: true}},
		"a back end, in 1 of 1 case":  {{Machine: server, Emulated: true}},
		"the device, in 1 of 2 cases; GDRCopy, in 2 of 2 cases": {
			{Machine: laptop, Emulated: true, EmulatedGDR: true},
			{Machine: server, Emulated: true, EmulatedGDR: true},
		},
	} {
		run := reporttest.Run(cases...)
		run.Machines = []results.Machine{{Host: reporttest.Laptop()}, {Host: reporttest.Server()}}
		if got := describe.Emulation(run); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
