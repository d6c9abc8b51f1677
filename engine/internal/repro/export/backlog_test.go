package export_test

import (
	"strings"
	"testing"

	"scenariorunner/ops/optest"
)

func TestWhatFollowsATransferCoversItsBacklogInC(t *testing.T) {
	const file = "../../../../ops/ucx/testdata/backlog.yaml"
	for _, id := range strings.Fields(optest.Command(t, "runner", "list", file).EndWith(0).Console.String()) {
		if ending := run(t, write(t, "--case", id, file)); ending.Failed() {
			t.Errorf("%s: %s", id, ending.Output)
		}
	}
}
