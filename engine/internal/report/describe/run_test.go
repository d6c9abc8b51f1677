package describe_test

import (
	"strings"
	"testing"

	"scenariorunner/engine/internal/report/describe"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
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

func TestTransportsAreCountedByCase(t *testing.T) {
	run := reporttest.Run(
		results.Case{Transports: []string{"cma", "sysv"}},
		results.Case{Transports: []string{"sysv", "tcp"}},
		results.Case{},
	)
	const want = "sysv in 2 cases, cma in 1, tcp in 1"
	if got := describe.Transports(run); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARunIsSaidToHaveUsedNoRDMAOnlyIfThatIsKnown(t *testing.T) {
	for _, c := range []struct {
		first, second ops.RDMAUse
		want          string
	}{
		{"", "", ""},
		{ops.RDMAUnused, "", "no case used it"},
		{ops.RDMAUnknown, ops.RDMAUnused, "do not say whether"},
		{ops.RDMAUsed, ops.RDMAUnused, ""},
		{ops.RDMAUnknown, ops.RDMAUsed, ""},
	} {
		got := describe.UnusedRDMA(reporttest.Run(results.Case{RDMA: c.first}, results.Case{RDMA: c.second}))
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q and %q give %q, want %q", c.first, c.second, got, c.want)
		}
	}
}
