package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"scenariorunner/ops"
)

const (
	// realGPU is the value of --device, and of host.device, that is no emulation.
	realGPU  = "cuda"
	errNoGPU = lackError("the runner finds no GPU")
	// hideGPU, in an environment, keeps UCX from starting CUDA.
	hideGPU = "CUDA_VISIBLE_DEVICES="
)

// record is the part of the runner's --json that the table needs.
type record struct {
	Host  ops.Host
	Cases []caseResult
}

type caseResult struct {
	ID, Status, Reason string
	Emulated           bool
	Seconds            float64 `json:"duration_s"`
	Failure            struct{ Message string }
	Metrics            metrics
}

// passed gives the case with an id, or an error unless it passed.
func (r record) passed(id string) (caseResult, error) {
	i := slices.IndexFunc(r.Cases, func(c caseResult) bool { return c.ID == id })
	if i < 0 {
		return caseResult{}, fmt.Errorf("the runner ran no case %s", id)
	}
	c := r.Cases[i]
	switch c.Status {
	case "pass":
		return c, nil
	case "skip":
		return caseResult{}, lackError(c.Reason)
	default:
		return caseResult{}, fmt.Errorf("%s: %s: %s", c.ID, c.Status, cmp.Or(c.Failure.Message, c.Reason))
	}
}

// run prepares a `runner run` in which every case must pass.
func (b *bench) run(args ...string) *childProcess {
	return b.command(b.runner, append([]string{"run", "-q", "--fail-on-skip", "--out", "."}, args...)...)
}

// record carries out a `runner run`, and gives its results.
// The caller checks the cases, so that a failed case does not cost the rows of the others.
func (p *childProcess) record() (record, error) {
	var results bytes.Buffer
	p.Args = append(p.Args, "--json", "-")
	p.Stdout = &results
	runErr := p.finish(p.Run())
	var r record
	err := json.Unmarshal(results.Bytes(), &r)
	if len(r.Cases) == 0 {
		return r, cmp.Or(runErr, err)
	}
	return r, err
}

// passedCase carries out a `runner run`, and gives the case with an id, which must pass.
func (p *childProcess) passedCase(id string) (caseResult, error) {
	results, err := p.record()
	if err != nil {
		return caseResult{}, err
	}
	return results.passed(id)
}

// survey gets the machine's record from the runner.
func (b *bench) survey() error {
	if err := b.write("survey.yaml", "steps: [assert: true]"); err != nil {
		return err
	}
	results, err := b.run("survey.yaml").record()
	if err != nil {
		return err
	}
	b.host = results.Host
	return nil
}

func (b *bench) hasGPU() bool {
	return b.host.Record.Text(ops.DeviceKey) == b.device
}

// write puts a file into the bench's folder.
func (b *bench) write(name, text string) error {
	return os.WriteFile(filepath.Join(b.folder, name), []byte(text), 0o666)
}

// unpack puts files of the suite into the bench's folder, and gives their names there.
func (b *bench) unpack(paths ...string) ([]string, error) {
	var names []string
	for _, path := range paths {
		text, err := fs.ReadFile(b.suite, path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(path)
		if err := b.write(name, string(text)); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// onGPU gives the arguments that run files of the suite on the GPU.
func (b *bench) onGPU(paths ...string) ([]string, error) {
	if !b.hasGPU() {
		return nil, errNoGPU
	}
	names, err := b.unpack(paths...)
	if err != nil {
		return nil, err
	}
	return append(names, "--device", b.device), nil
}

// saved reads a buffer of fp64 that a scenario has saved. That is how the
// elapsed_us of steps get here, since --json holds the figures of bench steps only.
func (b *bench) saved(name string) ([]float64, error) {
	data, err := os.ReadFile(filepath.Join(b.folder, name))
	if err != nil {
		return nil, err
	}
	figures := make([]float64, len(data)/8)
	_, err = binary.Decode(data, binary.NativeEndian, figures)
	return figures, err
}
