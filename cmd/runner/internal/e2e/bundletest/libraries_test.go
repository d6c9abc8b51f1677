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

// loadedLibraries captures the versions of UCX that the results record for the processes main and peer.
var loadedLibraries = regexp.MustCompile(`"libraries":\{"main":\{"ucx":"(.*?)"\},"peer":\{"ucx":"(.*?)"\}\}`)

func TestAProcessWithAnotherUCXIsRecordedAndNamedInTheReplay(t *testing.T) {
	optest.Need(t, "ucx")
	prefix, err := exec.Command(root+"/native/setup/prefix.sh", "ucx-debian").Output()
	if err != nil {
		setuptest.Lacks(t, err)
	}
	otherUCX, _ := filepath.Abs(strings.TrimSpace(string(prefix)))
	folder := t.TempDir()
	scenario := "procs: {peer: {}}\nsteps:\n  - ucx.open:\n  - ucx.open:\n    proc: peer\n  - assert: false\n"
	if err := os.WriteFile(filepath.Join(folder, "two.yaml"), []byte(scenario), 0o666); err != nil {
		t.Fatal(err)
	}

	// The peer runs with the other UCX. The replay has no launcher, so it must point out the difference.
	const commands = `runner run --json - --launch "peer=env RUNNER_UCX='$0'" two.yaml; runner replay runner-out/*`
	shell := exec.Command("sh", "-c", withoutGPU+commands, otherUCX)
	shell.Dir = folder
	output, _ := shell.CombinedOutput()
	found := loadedLibraries.FindStringSubmatch(string(output))
	if found == nil {
		if haveSameVersion(otherUCX, os.Getenv("RUNNER_UCX")) {
			t.Skip("the system's archive has the same UCX")
		}
		t.Fatalf("the results lack the libraries:\n%s", output)
	}
	mainVersion, peerVersion := found[1], found[2]
	want := "process peer: had loaded ucx " + peerVersion + ", and this machine has " + mainVersion
	if !strings.Contains(string(output), want) {
		t.Errorf("the replay does not say %q:\n%s", want, output)
	}
}

// haveSameVersion reports whether doctor finds the same version in two installs of UCX.
func haveSameVersion(first, second string) bool {
	report, _ := exec.Command("runner", "doctor", "--ucx", first, "--ucx", second).Output()
	versions := regexp.MustCompile(`(?m)^ucx +\S+`).FindAllString(string(report), -1)
	return len(versions) == 2 && versions[0] == versions[1]
}
