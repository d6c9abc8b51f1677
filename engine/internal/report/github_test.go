package report

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// inActions reports from the folder "tests" of a workspace.
func inActions(t *testing.T, actions string, run *results.Run) (log, summary string) {
	workspace := t.TempDir()
	path := filepath.Join(workspace, "summary.md")
	must(t, os.WriteFile(path, []byte("earlier\n"), 0o600))
	must(t, os.Mkdir(filepath.Join(workspace, "tests"), 0o700))
	t.Chdir(filepath.Join(workspace, "tests"))
	t.Setenv("GITHUB_ACTIONS", actions)
	t.Setenv("GITHUB_WORKSPACE", workspace)
	t.Setenv("GITHUB_STEP_SUMMARY", path)
	var output bytes.Buffer
	must(t, GitHub(run, &output))
	return output.String(), content(t, path)
}

func TestGitHubIsSilentElsewhere(t *testing.T) {
	if log, summary := inActions(t, "", reporttest.Mixed()); log != "" || summary != "earlier\n" {
		t.Errorf("got %q and %q", log, summary)
	}
}

func TestGitHubGetsAnnotationsAndASummary(t *testing.T) {
	log, summary := inActions(t, "true", reporttest.Mixed())
	lines := strings.Split(strings.TrimSpace(log), "\n")
	for i, want := range []string{
		"::error file=tests/ucx/sizes.yaml,line=12,col=5,title=ucx/sizes[size=8192%2Ctls=tcp] and 1 more" +
			"::ucx/sizes.yaml:12:5: truncated: ucx.recv: 8192 bytes came%0A",
		"::error file=tests/field/v1.2-xpass.yaml,title=field/v1.2-xpass::passed, but",
		"::warning file=tests/field/v1.2-flaky.yaml,line=12,",
	} {
		if len(lines) != 3 || !strings.HasPrefix(lines[i], want) {
			t.Fatalf("want %s in\n%s", want, log)
		}
	}
	for _, want := range []string{
		"earlier\n\n<h3>❌", "37 passed, 2 failed", "emulated: the device",
		"needs a real GPU", "size ≥ 8KiB and tls=tcp", "p50_us=1.203 (emulated)",
	} {
		if !strings.Contains(summary, want) {
			t.Errorf("want %q in\n%s", want, summary)
		}
	}
}

func TestGitHubShowsOnlyAWholeRunAsGreen(t *testing.T) {
	for icon, status := range map[string]results.Status{"✅": results.Pass, "🟡": results.Skip} {
		run := reporttest.Run(reporttest.Case("a", results.Pass), reporttest.Case("b", status))
		if _, summary := inActions(t, "true", run); !strings.Contains(summary, "<h3>"+icon) {
			t.Errorf("want %s in\n%s", icon, summary)
		}
	}
}

func TestGitHubTakesUsersTextAsTextAndWithinItsLimits(t *testing.T) {
	run := reporttest.Attack()
	for i := range 300 {
		c := run.Cases[0]
		c.Scenario = strconv.Itoa(i) + strings.Repeat("'", 5000)
		c.ID = c.Scenario
		c.Rerun = c.Scenario
		c.Warnings = []string{c.Scenario}
		run.Cases = append(run.Cases, c)
	}
	log, summary := inActions(t, "true", run)
	command := regexp.MustCompile(
		`^::(error|warning) file=[^:,]*(,line=1,col=2)?,title=[^:,]*::[^\x00-\x08\x0a-\x1f]*\n$`)
	for line := range strings.Lines(log) {
		if !command.MatchString(line) || strings.Contains(line, "##[") || strings.Contains(line, "&amp; %0A") {
			t.Errorf("a stray line: %q", line)
		}
	}
	if n := strings.Count("\n"+log, "\n::error "); n != annotationLimit {
		t.Errorf("there are %d errors", n)
	}
	block := strings.TrimSpace(strings.TrimPrefix(summary, "earlier\n"))
	found := regexp.MustCompile(`<script|<img|<!--|\n\s*\n|\x1b`).FindString(block)
	if found != "" || len(summary) >= 1<<20 {
		t.Errorf("the summary has %d bytes, and %q", len(summary), found)
	}
}
