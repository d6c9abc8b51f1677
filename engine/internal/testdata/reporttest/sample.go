// Package reporttest makes up results for the tests of the reports.
package reporttest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/gdr"
	"scenariorunner/ops/ucx"
)

// Hostile is text that would do harm if a terminal, a log, a page or a document took it for more than text.
const Hostile = "</script><script>document.title='owned'</script>" +
	"<img src=x onerror=\"document.title='owned'\"><!-- ]]> &amp; %0A" +
	"\x1b[2J\x00\x07\r\u202e\u0085\xff\uffff" +
	"\n::error::forged\n\n \t::stop-commands::x ##[error]forged [link](x)\n[[ATTACHMENT|x]]"

// Backends give the words for the made-up machines.
var Backends = ops.Backends{ucx.Backend, cuda.Backend, gdr.Backend}

// Laptop is a machine without a GPU.
func Laptop() ops.Host {
	h := ops.Host{
		Memory: 16 << 30,
		Runner: "1.0",
		OS:     "Linux 6.1",
		CPU:    "a CPU",
		Cores:  8,
		Env:    map[string]string{"UCX_NET_DEVICES": "lo"},
		Record: ops.Record{
			"device":         ops.Emulated,
			"gpus":           int64(0),
			"gdr":            ops.Emulated,
			"ucx":            "1.22.0",
			"ucx_cuda":       false,
			"ucx_path":       "/opt/ucx/lib/libucp.so.0",
			"ucx_transports": []string{"self", "tcp"},
		},
	}
	h.DescribeWith(Backends)
	return h
}

// Server is a machine with a GPU.
func Server() ops.Host {
	h := Laptop()
	maps.Copy(h.Record, ops.Record{
		"device":     "cuda",
		"gpus":       int64(1),
		"gpu":        "a GPU",
		"gpu_memory": int64(80 << 30),
		"driver":     "580",
		"gdr":        ops.Real,
		"gdrcopy":    "2.5",
		"rdma_ports": []string{"mlx5_0:1"},
		"ucx_cuda":   true,
		"lib":        "1.4",
	})
	h.SharedMemory = new(int64(64 << 20))
	h.MemLock = new(int64(-1))
	h.Config = []ops.ConfigFile{{Path: "/etc/ucx/ucx.conf", Settings: map[string]string{"UCX_NET_DEVICES": "all"}}}
	return h
}

// Run gives a run of these cases on the [Laptop].
func Run(cases ...results.Case) *results.Run {
	run := &results.Run{
		Version:   results.Version,
		Seed:      7,
		Started:   time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		DurationS: 1.5,
		Host:      Laptop(),
		Cases:     cases,
	}
	for i := range cases {
		cases[i].Order = i
		run.Summary.Add(cases[i].Status)
	}
	return run
}

// Case gives a case with every field that the engine fills in for its status. Each axis is name=value.
func Case(scenario string, status results.Status, axes ...string) results.Case {
	c := results.Case{ID: scenario, Scenario: scenario, File: scenario + ".yaml", Status: status, DurationS: 0.002}
	for _, setting := range axes {
		name, value, _ := strings.Cut(setting, "=")
		c.Axes = append(c.Axes, results.Axis{Name: name, Value: value})
	}
	if len(axes) > 0 {
		c.ID += "[" + strings.Join(axes, ",") + "]"
	}
	switch status {
	case results.Skip:
		c.Reason = "needs a real GPU"
	case results.XFail, results.XPass:
		c.Reason = "fixed in UCX 1.16"
	case results.Unfinished:
		c.Reason = "interrupted"
	case results.Flaky:
		c.Attempts = 2
	case results.Fail:
		c.Rerun = "runner run " + c.File + " --case '" + c.ID + "'"
	}
	if status == results.Fail || status == results.XFail || status == results.Flaky {
		c.Failure = truncatedReceive(c.File)
	}
	return c
}

func truncatedReceive(file string) *results.Failure {
	return &results.Failure{
		File:    file,
		Line:    12,
		Column:  5,
		Code:    ops.Truncated,
		Op:      "ucx.recv",
		Proc:    "peer",
		Message: "ucx.recv: 8192 bytes came\nthe buffer holds 4096",
		Native:  "UCS_ERR_MESSAGE_TRUNCATED (-9)",
		Context: []string{"in round 3 of the repeat at line 9"},
		Source: []results.SourceLine{
			{Number: 11, Text: "  - ucx.send: {conn: out, tag: 1}"},
			{Number: 12, Text: "  - ucx.recv: {conn: back, tag: 1}"},
		},
		Logs: map[string]string{"peer": "UCX WARN short buffer\n"},
	}
}

// Mixed gives a run with every status, a failing and a passing matrix, metrics and a warning.
func Mixed() *results.Run {
	cases := slices.Concat(failingMatrix(), passingMatrix(), benchMatrix())
	otherStatuses := []results.Status{
		results.Pass, results.Skip, results.XFail, results.XPass, results.Flaky, results.Unfinished,
	}
	for _, status := range otherStatuses {
		cases = append(cases, Case("field/v1.2-"+string(status), status))
	}
	return Run(cases...)
}

// failingMatrix gives 8 cases in two axes, of which the large sizes fail over TCP. The first failure has a bundle.
func failingMatrix() []results.Case {
	var cases []results.Case
	for _, size := range []int{8, 1024, 8192, 1 << 20} {
		for _, tls := range []string{"shm", "tcp"} {
			status := results.Pass
			if size >= 8192 && tls == "tcp" {
				status = results.Fail
			}
			cases = append(cases, Case("ucx/sizes", status, axis("size", size), "tls="+tls))
		}
	}
	cases[5].Bundle = "runner-out/ucx-sizes.tar.gz"
	return cases
}

// passingMatrix gives 24 emulated cases in four axes.
func passingMatrix() []results.Case {
	var cases []results.Case
	for i := range 24 {
		c := Case("workspace/mirror", results.Pass, axis("a", i/12), axis("b", i/4%3), axis("c", i/2%2), axis("d", i%2))
		c.Emulated = true
		cases = append(cases, c)
	}
	return cases
}

// benchMatrix gives 6 cases with metrics and a warning. Device memory is three times as slow as host memory.
func benchMatrix() []results.Case {
	var cases []results.Case
	for _, size := range []int{8, 1024, 1 << 20} {
		for i, memory := range []string{"host", "device"} {
			slowdown := float64(1 + 2*i)
			c := Case("bench/latency", results.Pass, axis("size", size), "memory="+memory)
			c.Emulated = memory == "device"
			c.Metrics = map[string]map[string]float64{
				"lat": {
					"p50_us":   slowdown * (0.4 + float64(size)/8000),
					"gb_per_s": float64(size) / float64(size+3200) * 8 / slowdown,
				},
			}
			c.Warnings = []string{"unused variable UCX_TSL"}
			cases = append(cases, c)
		}
	}
	return cases
}

// axis gives a numeric axis as [Case] takes it.
func axis(name string, value int) string {
	return name + "=" + strconv.Itoa(value)
}

// Attack gives a run that has the [Hostile] text wherever a user's text can be.
func Attack() *results.Run {
	statuses := []results.Status{
		results.Fail, results.Fail, results.Fail, results.Pass, results.Pass,
		results.Skip, results.XFail, results.XPass, results.Flaky,
	}
	var cases []results.Case
	for i, status := range statuses {
		cases = append(cases, hostileCase(i, status))
	}
	run := Run(cases...)
	run.Host.Record["ucx"] = Hostile
	run.Host.Record["ucx_path"] = Hostile
	run.Host.CPU = Hostile
	run.Host.Env = map[string]string{Hostile: Hostile}
	return run
}

func hostileCase(number int, status results.Status) results.Case {
	c := Case("::"+Hostile, status, axis("n", number))
	c.Axes = append([]results.Axis{{Name: Hostile, Value: Hostile + string(status)}}, c.Axes...)
	c.Reason = Hostile
	c.Rerun = Hostile
	c.Bundle = Hostile
	c.Warnings = []string{Hostile}
	c.Metrics = map[string]map[string]float64{Hostile: {Hostile: float64(number)}}
	if c.Failure != nil {
		c.Failure = &results.Failure{
			File:    "::" + Hostile,
			Line:    1,
			Column:  2,
			Code:    Hostile,
			Message: Hostile,
			Native:  Hostile,
			Op:      Hostile,
			Step:    Hostile,
			Proc:    Hostile,
			Context: []string{Hostile},
			Source:  []results.SourceLine{{Number: 1, Text: Hostile}},
			Logs:    map[string]string{Hostile: Hostile},
		}
		c.Steps = []results.Step{{
			File:           Hostile,
			Line:           1,
			Op:             Hostile,
			Name:           Hostile,
			Process:        Hostile,
			OtherProcesses: []string{"peer" + Hostile},
			Item:           Hostile,
			Error:          Hostile,
			Failed:         true,
		}}
		c.Events = []results.Event{
			{Kind: Hostile, Process: Hostile},
			{Kind: results.Request, Process: Hostile, File: Hostile, Line: 1},
		}
	}
	return c
}

// Large gives a matrix of n cases in three axes, in which case i fails if fails(i) is true.
func Large(n int, fails func(i int) bool) *results.Run {
	cases := make([]results.Case, n)
	for i := range cases {
		status := results.Pass
		if fails(i) {
			status = results.Fail
		}
		cases[i] = Case("large", status, axis("a", i/1000), axis("b", i/40%25), axis("c", i%40))
	}
	return Run(cases...)
}
