package command

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strings"

	"scenariorunner/engine/internal/worker"
)

// buildID tells this build from other builds with the same version. It is "" if the version alone names the source.
func buildID(version string) (string, error) {
	if version != worker.UnknownVersion && !strings.HasSuffix(version, "-dirty") {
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
	if _, err := io.Copy(sum, identifying); err != nil {
		return "", err
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil)), nil
}
