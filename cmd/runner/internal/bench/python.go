package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

//go:embed python/*.py python/*.yaml
var pythonFiles embed.FS

// pythonRows measure the Python ops, with the interpreter of RUNNER_PYTHON.
func (b *bench) pythonRows() []row {
	nixl := sync.OnceValues(func() (record, error) { return b.runPythonOnGPU("nixl_write.yaml") })
	triton := sync.OnceValues(func() (record, error) { return b.runPythonOnGPU("triton_copy.yaml") })
	rows := []row{
		b.pythonCallRow("small", "8"),
		b.pythonCallRow("large", "1GiB"),
		b.importsRow(),
		{
			id:      "py/nixl",
			what:    "NIXL's write from Python into a `device` buffer of 256 MiB",
			beside:  "the same into a tensor of torch's own",
			units:   []unit{percent},
			measure: caseReading(nixl, "nixl_write", againstOwnTensor),
		},
	}
	for _, size := range []string{"16", "256"} {
		rows = append(rows, row{
			id:      "py/bench/" + size,
			what:    "`py.bench` of a Triton kernel that copies " + size + " MiB",
			beside:  "`triton.testing.do_bench` of the same",
			units:   []unit{percent},
			measure: caseReading(triton, "triton_copy[mebibytes="+size+"]", againstDoBench),
		})
	}
	return rows
}

// runPython carries out a `runner run` of one of pythonFiles.
func (b *bench) runPython(args ...string) (record, error) {
	names, _ := fs.Glob(pythonFiles, "python/*") // The pattern is valid.
	for _, name := range names {
		text, _ := pythonFiles.ReadFile(name) // The file is embedded.
		if err := b.write(path.Base(name), string(text)); err != nil {
			return record{}, err
		}
	}
	return b.run(append(args, "--trust")...).record()
}

func (b *bench) runPythonOnGPU(file string) (record, error) {
	args, err := b.onGPU()
	if err != nil {
		return record{}, err
	}
	return b.runPython(append(args, file)...)
}

func (b *bench) pythonCallRow(name, size string) row {
	timeStep := func(python bool) trial {
		return func() (float64, error) {
			results, err := b.runPython("call.yaml", "--set", "size="+size, "--set", fmt.Sprint("python=", python))
			if err != nil {
				return 0, err
			}
			c, err := results.passed("call")
			return c.Metrics["time"]["step_us"], err
		}
	}
	const inPython, inWorker = true, false
	return row{
		id:     "py/call/" + name + "/host",
		what:   "a `py.call` step with two buffers of size " + size,
		beside: "a `mem.info` step",
		units:  []unit{times},
		measure: func() (reading, error) {
			return b.ratio(20*time.Second, "µs", timeStep(inPython), timeStep(inWorker))
		},
	}
}

func (b *bench) importsRow() row {
	const workers = 2
	measure := func() (reading, error) {
		start := time.Now()
		results, err := b.runPython("imports.yaml", "-j", fmt.Sprint(workers))
		elapsed := time.Since(start)
		if err != nil {
			return reading{}, err
		}
		for _, c := range results.Cases {
			if _, err := results.passed(c.ID); err != nil {
				return reading{}, err
			}
		}
		log, err := os.ReadFile(filepath.Join(b.folder, "imports.log"))
		imports := strings.Count(string(log), "\n")
		return reading{
			figures: []float64{float64(imports) / workers, elapsed.Seconds()},
			detail:  fmt.Sprintf("%d imports in %d processes", imports, workers),
		}, err
	}
	return row{
		id:      "py/imports/host",
		what:    "1,000 cases that use torch: imports, time",
		beside:  "one import for each process",
		units:   []unit{times, seconds},
		measure: measure,
	}
}

func againstOwnTensor(m metrics) reading {
	buffer, own := m["written"]["buffer"], m["written"]["own"]
	return reading{figures: []float64{buffer / own}, detail: against(buffer, own, "GB/s")}
}

func againstDoBench(m metrics) reading {
	ours, theirs := m["ours"]["p50_us"], m["theirs"]["p50_us"]
	return reading{figures: []float64{ours / theirs}, detail: against(ours, theirs, "µs")}
}
