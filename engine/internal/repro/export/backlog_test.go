package export_test

import (
	"regexp"
	"testing"
)

func TestWhatFollowsATransferCoversItsBacklogInC(t *testing.T) {
	const file = "../../../../ops/ucx/testdata/backlog.yaml"
	for _, id := range caseIDs(t, file) {
		if ending := run(t, write(t, "--case", id, file)); ending.Failed() {
			t.Errorf("%s: %s", id, ending.Output)
		}
	}
}

func TestClosingAManagerWaitsForAPutInC(t *testing.T) {
	const file = "../../../../ops/ucx/testdata/closed-manager.yaml"
	program := write(t, "--case", "closed-manager[progress=manual,tls=^sm,way=put]", file)
	// Without the wait, the program would only race with the put.
	if !regexp.MustCompile(`(?s)drain\(h->client.*close_manager\(h->server`).MatchString(program.Text) {
		t.Error("the program does not drain the region before it closes the manager")
	}
	if ending := run(t, program); ending.Failed() {
		t.Error(ending.Output)
	}
}
