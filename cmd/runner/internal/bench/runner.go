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

// record is what the table needs of the runner's --json.
type record struct {
	Host  ops.Host
	Cases []result
}

type result struct {
	ID, Status, Reason string
	Emulated           bool
	Seconds            float64 `json:"duration_s"`
	Failure            struct{ Message string }
	Metrics            map[string]map[string]float64
}

// check gives an error unless the case passed.
func (r result) check() error {
	switch r.Status {
	case "pass":
		return nil
	case "skip":
		return lack(r.Reason)
	default:
		return fmt.Errorf("%s: %s: %s", r.ID, r.Status, cmp.Or(r.Failure.Message, r.Reason))
	}
}

// passed gives a case that passed, by its id.
func (r record) passed(id string) (result, error) {
	i := slices.IndexFunc(r.Cases, func(c result) bool { return c.ID == id })
	if i < 0 {
		return result{}, fmt.Errorf("the runner ran no case %s", id)
	}
	return r.Cases[i], r.Cases[i].check()
}

// run prepares a run in which every case must pass.
func (b *bench) run(args ...string) *process {
	return b.command(b.runner, append([]string{"run", "-q", "--fail-on-skip", "--out", "."}, args...)...)
}

// record runs a run for its results. The caller checks the cases, so that one which fails costs no other.
func (p *process) record() (r record, err error) {
	var results bytes.Buffer
	p.Args, p.Stdout = append(p.Args, "--json", "-"), &results
	if err := p.explain(p.Run()); results.Len() == 0 && err != nil {
		return r, err
	}
	return r, json.Unmarshal(results.Bytes(), &r)
}

// survey learns what the machine has.
func (b *bench) survey() error {
	if err := b.write("survey.yaml", "steps: [assert: true]"); err != nil {
		return err
	}
	r, err := b.run("survey.yaml").record()
	b.host = r.Host
	return err
}

func (b *bench) write(name, text string) error {
	return os.WriteFile(filepath.Join(b.folder, name), []byte(text), 0o666)
}

// unpack puts files of the suite in the folder, and gives their names there.
func (b *bench) unpack(paths ...string) (names []string, err error) {
	for _, path := range paths {
		text, err := fs.ReadFile(b.suite, path)
		if err != nil {
			return nil, err
		}
		names = append(names, filepath.Base(path))
		if err := b.write(filepath.Base(path), string(text)); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// onGPU gives the arguments that run files of the suite on the GPU.
func (b *bench) onGPU(paths ...string) ([]string, error) {
	if b.host.Record.Text(ops.DeviceKey) != b.device {
		return nil, errNoGPU
	}
	names, err := b.unpack(paths...)
	return append(names, "--device", b.device), err
}

const (
	errNoGPU = lack("the runner finds no GPU")
	// hideGPU, in an environment, keeps UCX from starting CUDA.
	hideGPU = "CUDA_VISIBLE_DEVICES="
)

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

// realGPU is the value of --device, and of host.device, that is no emulation.
const realGPU = "cuda"
