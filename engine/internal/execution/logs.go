package execution

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"scenariorunner/engine/internal/bundle"
	"scenariorunner/engine/internal/results"
)

// createLog writes in place, so that a file can be followed, and outlives a runner that is killed. No link leads it out of Out.
func (o *Options) createLog(c *results.Case, attempt int, proc string) (io.WriteCloser, error) {
	if err := o.checkOut(); err != nil {
		return nil, err
	} else if err := os.MkdirAll(o.Out, 0o777); err != nil {
		return nil, err
	}
	out, err := os.OpenRoot(o.Out)
	if err != nil {
		return nil, err
	}
	defer func() { _ = out.Close() }()
	folder := filepath.Join("logs", bundle.FileName(c.ID, c.File, c.Round))
	if attempt > 1 {
		proc += fmt.Sprintf(".attempt-%d", attempt)
	}
	name := filepath.Join(folder, proc+".log")
	if err := out.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	_ = out.Remove(name) // If it stays, the next call says so.
	file, err := out.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	c.Logs = filepath.Join(o.Out, folder)
	return file, nil
}
