package optest

import (
	"os"
	"os/exec"
	"testing"
)

// Doctor gives what `runner doctor` prints, on the emulated device.
func Doctor(t testing.TB) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, "doctor", "--device", "emulated")
	cmd.Env = append(os.Environ(), runnerVariable+"=1")
	page, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("doctor: %v\n%s", err, page)
	}
	return string(page)
}
