package bundletest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

func TestAProcessWithAnotherUCXIsRecordedAndNamedInTheReplay(t *testing.T) {
	optest.Need(t, "ucx")
	prefix, err := exec.Command(root+"/native/setup/prefix.sh", "ucx-debian").Output()
	if err != nil {
		setuptest.Lacks(t, err)
	}
	other, _ := filepath.Abs(strings.TrimSpace(string(prefix)))
	folder := t.TempDir()
	scenario := "procs: {peer: {}}\nsteps:\n  - ucx.open:\n  - ucx.open:\n    proc: peer\n  - assert: false\n"
	if err := os.WriteFile(filepath.Join(folder, "two.yaml"), []byte(scenario), 0o666); err != nil {
		t.Fatal(err)
	}
	script := exec.Command("sh", "-c", withoutGPU+`runner run --json - --launch "peer=env RUNNER_UCX='$0'" two.yaml; runner replay runner-out/*`, other)
	script.Dir = folder
	output, _ := script.CombinedOutput()
	found := regexp.MustCompile(`"libraries":\{"main":\{"ucx":"(.*?)"\},"peer":\{"ucx":"(.*?)"\}\}`).FindSubmatch(output)
	if versions, _ := exec.Command("runner", "doctor", "--ucx", other, "--ucx", os.Getenv("RUNNER_UCX")).Output(); found == nil {
		if both := regexp.MustCompile(`(?m)^ucx +\S+`).FindAllString(string(versions), -1); len(both) == 2 && both[0] == both[1] {
			t.Skip("the system's archive has the same UCX")
		}
		t.Fatalf("the results lack the libraries:\n%s", output)
	}
	if want := "process peer: had loaded ucx " + string(found[2]) + ", and this machine has " + string(found[1]); !regexp.MustCompile(want).Match(output) {
		t.Errorf("the replay does not say %q:\n%s", want, output)
	}
}
