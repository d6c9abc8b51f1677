// Package reporttest makes up results for the tests of the reports.
package reporttest

import (
	"fmt"
	"maps"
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
const Hostile = "</script><script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\"><!-- ]]> &amp; %0A" +
	"\x1b[2J\x00\x07\r\u202e\u0085\xff\uffff\n::error::forged\n\n \t::stop-commands::x ##[error]forged [link](x)\n[[ATTACHMENT|x]]"

// Backends give the words for the made-up machines.
var Backends = ops.Backends{ucx.Backend, cuda.Backend, gdr.Backend}

// Laptop is a machine without a GPU.
func Laptop() ops.Host {
	h := ops.Host{
		Memory: 16 << 30, Runner: "1.0", OS: "Linux 6.1", CPU: "a CPU", Cores: 8,
		Env: map[string]string{"UCX_NET_DEVICES": "lo"},
		Record: ops.Record{
			"device": ops.Emulated, "gpus": int64(0), "gdr": ops.Emulated, "ucx": "1.22.0", "ucx_cuda": false,
			"ucx_path": "/opt/ucx/lib/libucp.so.0", "ucx_transports": []string{"self", "tcp"},
		},
	}
	h.DescribeWith(Backends)
	return h
}

// Server is a machine with a GPU.
func Server() ops.Host {
	h := Laptop()
	maps.Copy(h.Record, ops.Record{
		"device": "cuda", "gpus": int64(1), "gpu": "a GPU", "gpu_memory": int64(80 << 30), "driver": "580",
		"gdr": ops.Real, "gdrcopy": "2.5", "ucx_cuda": true, "lib": "1.4",
	})
	h.SharedMemory, h.MemLock = new(int64(64<<20)), new(int64(-1))
	h.Config = []ops.ConfigFile{{Path: "/etc/ucx/ucx.conf", Settings: map[string]string{"UCX_NET_DEVICES": "all"}}}
	return h
}

// Run gives a run of these cases on the [Laptop].
func Run(cases ...results.Case) *results.Run {
	run := &results.Run{
		Version: results.Version, Seed: 7, Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), DurationS: 1.5, Host: Laptop(), Cases: cases,
	}
	for i := range cases {
		cases[i].Order = i
		run.Summary.Add(cases[i].Status)
	}
	return run
}

// Case gives a case with all that the engine fills in for its status. Each axis is name=value.
func Case(scenario string, status results.Status, axes ...string) results.Case {
	c := results.Case{ID: scenario, Scenario: scenario, File: scenario + ".yaml", Status: status, DurationS: 0.002}
	for _, axis := range axes {
		name, value, _ := strings.Cut(axis, "=")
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
		c.Failure = &results.Failure{
			File: c.File, Line: 12, Column: 5, Code: ops.Truncated, Op: "ucx.recv", Proc: "peer",
			Message: "ucx.recv: 8192 bytes came\nthe buffer holds 4096", Native: "UCS_ERR_MESSAGE_TRUNCATED (-9)",
			Context: []string{"in round 3 of the repeat at line 9"},
			Source:  []results.SourceLine{{Number: 11, Text: "  - ucx.send: {conn: out, tag: 1}"}, {Number: 12, Text: "  - ucx.recv: {conn: back, tag: 1}"}},
			Logs:    map[string]string{"peer": "UCX WARN short buffer\n"},
		}
	}
	return c
}

// Mixed gives a run with every status, a failing and a passing matrix, metrics and a warning.
func Mixed() *results.Run {
	var cases []results.Case
	for _, size := range []int{8, 1024, 8192, 1 << 20} {
		for _, tls := range []string{"shm", "tcp"} {
			status := results.Pass
			if size >= 8192 && tls == "tcp" {
				status = results.Fail
			}
			cases = append(cases, Case("ucx/sizes", status, "size="+strconv.Itoa(size), "tls="+tls))
		}
	}
	cases[5].Bundle = "runner-out/ucx-sizes.tar.gz"
	for i := range 24 {
		c := Case("workspace/mirror", results.Pass, fmt.Sprint("a=", i/12), fmt.Sprint("b=", i/4%3), fmt.Sprint("c=", i/2%2), fmt.Sprint("d=", i%2))
		c.Emulated = true
		cases = append(cases, c)
	}
	for _, size := range []int{8, 1024, 1 << 20} {
		for i, memory := range []string{"host", "device"} {
			c := Case("bench/latency", results.Pass, "size="+strconv.Itoa(size), "memory="+memory)
			c.Emulated = memory == "device"
			c.Metrics = map[string]map[string]float64{"lat": {"p50_us": float64(1+2*i) * (0.4 + float64(size)/8000), "gb_per_s": float64(size) / float64(size+3200) * 8 / float64(1+2*i)}}
			c.Warnings = []string{"unused variable UCX_TSL"}
			cases = append(cases, c)
		}
	}
	for _, status := range []results.Status{results.Pass, results.Skip, results.XFail, results.XPass, results.Flaky, results.Unfinished} {
		cases = append(cases, Case("field/v1.2-"+string(status), status))
	}
	return Run(cases...)
}

// Attack gives a run that has the [Hostile] text wherever a user's text can be.
func Attack() *results.Run {
	var cases []results.Case
	for i, status := range []results.Status{results.Fail, results.Fail, results.Fail, results.Pass, results.Pass, results.Skip, results.XFail, results.XPass, results.Flaky} {
		c := Case("::"+Hostile, status, "n="+strconv.Itoa(i))
		c.Axes = append([]results.Axis{{Name: Hostile, Value: Hostile + string(status)}}, c.Axes...)
		c.Reason, c.Rerun, c.Bundle, c.Warnings = Hostile, Hostile, Hostile, []string{Hostile}
		c.Metrics = map[string]map[string]float64{Hostile: {Hostile: float64(i)}}
		if c.Failure != nil {
			c.Failure = &results.Failure{
				File: "::" + Hostile, Line: 1, Column: 2, Code: Hostile, Message: Hostile, Native: Hostile, Op: Hostile, Step: Hostile, Proc: Hostile,
				Context: []string{Hostile}, Source: []results.SourceLine{{Number: 1, Text: Hostile}}, Logs: map[string]string{Hostile: Hostile},
			}
		}
		cases = append(cases, c)
	}
	run := Run(cases...)
	run.Host.Record["ucx"] = Hostile
	run.Host.Record["ucx_path"] = Hostile
	run.Host.CPU = Hostile
	run.Host.Env = map[string]string{Hostile: Hostile}
	return run
}

// Large gives a matrix of n cases in three axes, in which those fail for which fails is true.
func Large(n int, fails func(i int) bool) *results.Run {
	cases := make([]results.Case, n)
	for i := range cases {
		status := results.Pass
		if fails(i) {
			status = results.Fail
		}
		cases[i] = Case("large", status, fmt.Sprint("a=", i/1000), fmt.Sprint("b=", i/40%25), fmt.Sprint("c=", i%40))
	}
	return Run(cases...)
}
