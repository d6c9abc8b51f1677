package outfile

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// writeAndDie finishes one file, and is killed with its whole group in the middle of another file.
func writeAndDie(t *testing.T, folder string) {
	half, err := Draft(filepath.Join(folder, "half"))
	if err != nil {
		t.Fatal(err)
	}
	whole, err := Draft(filepath.Join(folder, "whole"))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = half.Write([]byte("half a report"))
	_ = whole.Close()
	_ = syscall.Kill(0, syscall.SIGKILL)
}

func TestAKilledProcessLeavesOnlyWholeFiles(t *testing.T) {
	const variable = "OUTPUT_TEST_FOLDER"
	if folder := os.Getenv(variable); folder != "" {
		writeAndDie(t, folder)
	}
	folder := t.TempDir()
	writer := exec.Command(os.Args[0], "-test.run="+t.Name())
	writer.Env = append(os.Environ(), variable+"="+folder)
	writer.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := writer.Run(); err == nil {
		t.Fatal("the writer was not killed")
	}

	// The sweeper removes the draft a moment after the writer has died.
	start := time.Now()
	for {
		left, _ := filepath.Glob(folder + "/*")
		if slices.Equal(left, []string{folder + "/whole"}) {
			return
		}
		if time.Since(start) > time.Minute {
			t.Fatalf("the folder holds %q", left)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
