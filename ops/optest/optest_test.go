package optest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/ops"
)

func TestLeaksAreNamed(t *testing.T) {
	grace = 100 * time.Millisecond
	if _, err := withoutLeaks(func() int { return 0 }); err != nil {
		t.Errorf("tests that leave nothing gave %v", err)
	}
	var file *os.File
	_, err := withoutLeaks(func() int {
		var err error
		if file, err = os.Create(t.TempDir() + "/leaked"); err != nil {
			t.Fatal(err)
		}
		// The shell ends, and leaves an orphan.
		if err := exec.Command("sh", "-c", "sleep 98765 &").Run(); err != nil {
			t.Fatal(err)
		}
		return 0
	})
	_ = file.Close()
	if err == nil || !strings.Contains(err.Error(), "sleep 98765") || !strings.Contains(err.Error(), file.Name()) {
		t.Errorf("got %v", err)
	}
	Eventually(t, "the orphan's end", func() bool { return len(Descendants(os.Getpid())) == 0 })
}

func TestOnlyTheWantedFailureCounts(t *testing.T) {
	failure := engine.Failure{
		Code:    ops.Mismatch,
		Line:    2,
		Message: "1 byte differs",
		Source:  []engine.SourceLine{{Number: 1, Text: "- alloc"}, {Number: 2, Text: "- compare"}},
	}
	for want, counts := range map[Want]bool{
		{Code: ops.Mismatch, Line: 2}:                        true,
		{Code: ops.Mismatch, At: "compare", Says: "differs"}: true,
		{Code: ops.Mismatch}:                                 false,
		{Line: 2}:                                            false,
		{Code: ops.Timeout, Line: 2}:                         false,
		{Code: ops.Mismatch, Line: 1}:                        false,
		{Code: ops.Mismatch, At: "alloc"}:                    false,
		{Code: ops.Mismatch, Line: 2, Says: "guard"}:         false,
	} {
		if err := want.check(&failure); (err == nil) != counts {
			t.Errorf("%+v gave %v", want, err)
		}
	}
	failure.Mistake = true
	if (Want{Code: ops.Mismatch, Line: 2}).check(&failure) == nil {
		t.Error("a mistake in the scenario counts")
	}
}
