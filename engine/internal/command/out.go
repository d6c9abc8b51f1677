package command

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"scenariorunner/engine/internal/lang/inputfiles"
	"scenariorunner/engine/internal/outfile"
	"scenariorunner/engine/internal/repro/bundle"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/run"
	"scenariorunner/engine/internal/secret"
	"scenariorunner/ops"
)

// This file writes into the folder of --out.

// createOutput makes a file that a scenario writes.
func (o *Options) createOutput(file ops.OutputFile) (run.Draft, error) {
	path := string(file)
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.Out, path)
	}
	if inputfiles.IsScenario(path) {
		return nil, fmt.Errorf("it would replace the scenario %s", path)
	}
	if err := o.checkOutFolder(); err != nil {
		return nil, err
	}
	return outfile.Create(o.Out, string(file), o.Trust)
}

// checkOutFolder refuses a default --out that is a symbolic link, which a stranger's folder may hold.
func (o *Options) checkOutFolder() error {
	if o.Gives("out") || o.Trust {
		return nil
	}
	info, err := os.Lstat(o.Out)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s is a symbolic link: to write where it leads, give --out %[1]s", o.Out)
	}
	return nil
}

// Keep writes a file of the runner's own under Out, with its credentials masked, and gives its path.
func (o *Options) Keep(name, text string) (string, error) {
	path := filepath.Join(o.Out, name)
	if err := o.checkOutFolder(); err != nil {
		return path, err
	}
	file, err := outfile.Create(o.Out, name, o.Trust)
	if err != nil {
		return path, err
	}
	_, _ = io.WriteString(file, secret.Hide(text)) // Close gives the error.
	return path, file.Close()
}

// createLog makes the file for a process's output. The file is written in place,
// so that a user can follow it, and so that it outlives a runner that is killed.
func (o *Options) createLog(c *results.Case, attempt int, proc string) (io.WriteCloser, error) {
	if err := o.checkOutFolder(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.Out, 0o777); err != nil {
		return nil, err
	}
	// Under a root, no symbolic link can lead the log out of the folder.
	out, err := os.OpenRoot(o.Out)
	if err != nil {
		return nil, err
	}
	defer func() { _ = out.Close() }()

	folder := filepath.Join("logs", bundle.FileName(c.ID, c.File, c.Round))
	if err := out.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	name := proc + ".log"
	if attempt > 1 {
		name = fmt.Sprintf("%s.attempt-%d.log", proc, attempt)
	}
	path := filepath.Join(folder, name)
	_ = out.Remove(path) // If an old log stays, the next call says so.
	file, err := out.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	c.Logs = filepath.Join(o.Out, folder)
	return file, nil
}
