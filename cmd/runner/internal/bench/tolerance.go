package main

import (
	"fmt"
	"sync"
)

// toleranceRows time `compare` with a tolerance beside the allclose of torch and of NumPy, on the same buffers.
func (b *bench) toleranceRows(elements int64) []row {
	args := []string{"allclose.yaml", "--set", fmt.Sprint("elements=", elements)}
	withTorch := sync.OnceValues(func() (record, error) {
		gpu, err := b.onGPU()
		if err != nil {
			return record{}, err
		}
		return b.runPython(append(append(gpu, args...), "--filter", "torch")...)
	})
	withNumPy := sync.OnceValues(func() (record, error) { return b.runPython(append(args, "--filter", "numpy")...) })

	newRow := func(run sharedRun, library, dtype, memory string) row {
		caseID := fmt.Sprintf("allclose[peer=%s,dtype=%s]", library, dtype)
		return row{
			id:      fmt.Sprintf("mem/tolerance/%s/%s", dtype, memory),
			what:    fmt.Sprintf("the speed of `compare` with `atol` and `rtol`, on %d of %s", elements, dtype),
			beside:  "`" + library + ".allclose`",
			units:   []unit{times},
			measure: caseReading(run, caseID, againstAllclose),
		}
	}
	return []row{
		newRow(withTorch, "torch", "fp32", onDevice),
		newRow(withTorch, "torch", "bf16", onDevice),
		newRow(withNumPy, "numpy", "fp32", onHost),
		newRow(withNumPy, "numpy", "fp16", onHost),
	}
}

func againstAllclose(m metrics) reading {
	ours, theirs := m["times"]["ours_us"], m["times"]["theirs_us"]
	return reading{figures: []float64{theirs / ours}, detail: against(ours/1e3, theirs/1e3, "ms")}
}
