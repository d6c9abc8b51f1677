package execution

import (
	"io"
	"path/filepath"

	"scenariorunner/engine/internal/output"
)

// Keep writes a file of the runner's own under Out, and gives its path.
func (o *Options) Keep(name, text string) (string, error) {
	path := filepath.Join(o.Out, name)
	if err := o.checkOut(); err != nil {
		return path, err
	}
	file, err := output.Create(o.Out, name, o.Trust)
	if err != nil {
		return path, err
	}
	_, _ = io.WriteString(file, text) // Close gives the error.
	return path, file.Close()
}
