package proc

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"scenariorunner/ops/optest"
)

func TestAKilledRunnerLeavesNoTemporaryFile(t *testing.T) {
	// The program keeps making files in a folder, and holds another that is read-only.
	const scenario = `steps:
  - {proc.file: {name: saved}, as: saved}
  - {mem.alloc: {size: 1KiB}, as: data}
  - mem.save: {buffer: data, file: $(saved.path)}
  - {proc.file: {name: work}, as: work}
  - proc.run:
      command: [sh, -c, 'mkdir -p $0/locked/in; chmod 500 $0/locked; while :; do mkdir -p $0/busy; done', $(work.path)]
    timeout: 5m
`
	for victim, sign := range map[string]int{"the runner": 1, "its group": -1} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			temporary := t.TempDir()
			r := optest.Command(t, "runner", "run", "--trust", "--out", t.TempDir(), optest.File(t, scenario))
			r.Env = append(r.Env, "TMPDIR="+temporary)
			r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			if err := r.Start(); err != nil {
				t.Fatal(err)
			}
			optest.Eventually(t, "the program writes", func() bool {
				made, _ := filepath.Glob(temporary + "/*/*/work/busy")
				return len(made) > 0
			})
			if err := syscall.Kill(sign*r.Process.Pid, syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			r.End()
			optest.Eventually(t, "the temporary files go", func() bool {
				left, err := os.ReadDir(temporary)
				return err == nil && len(left) == 0
			})
		})
	}
}
