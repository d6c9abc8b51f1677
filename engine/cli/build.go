package cli

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"scenariorunner/engine/internal/worker"
)

// commit is set by the linker.
var commit string

// buildCommit gives the commit that the program was built from.
func buildCommit() string {
	const length = 12
	revision, dirty := "", ""
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value[:min(len(setting.Value), length)]
			} else if setting.Key == "vcs.modified" && setting.Value == "true" {
				dirty = "-dirty"
			}
		}
	}
	return cmp.Or(commit, revision+dirty, worker.UnknownVersion)
}

// buildID tells this build from the others that give the same commit. It is "" if the commit names the source.
func buildID() (string, error) {
	if version := buildCommit(); version != worker.UnknownVersion && !strings.HasSuffix(version, "-dirty") {
		return "", nil
	}
	file, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	image, err := elf.NewFile(file)
	if err != nil {
		return "", err
	}
	// A program that was linked with an empty -buildid has only its bytes to go by.
	var identifying io.Reader = file
	if note := image.Section(".note.go.buildid"); note != nil {
		identifying = note.Open()
	}
	sum := sha256.New()
	_, err = io.Copy(sum, identifying)
	return fmt.Sprintf("%.12x", sum.Sum(nil)), err
}
