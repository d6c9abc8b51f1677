package ucx

import (
	"fmt"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const corruptedData = "the device fills one byte too few"

// shortFill leaves stale the last byte of what a bench sends.
type shortFill struct{ device.Device }

func (d shortFill) Fill(to device.Span, p device.Pattern) error {
	return d.Device.Fill(to.Slice(0, to.Size-1), p)
}

func corruptData(d device.Device) device.Device { return shortFill{d} }

// benchScenario runs the steps on a connection within one process, and on one between two.
func benchScenario(t *testing.T, steps string) string {
	needUCX(t)
	return optest.File(t, `
matrix: {receiver: [main, peer]}
procs: {peer: {}}
steps:
  - {ucx.open: {}, proc: $(receiver), as: server}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - ucx.send: {conn: out, tag: 19, value: 1}
  - {ucx.accept: {manager: server, tag: 19}, as: back}
`+steps)
}

func TestBenchMeasuresAndLeavesOtherMessagesAlone(t *testing.T) {
	o := optest.Pass(t, benchScenario(t, `
  - ucx.send: {conn: out, tag: 0, value: 7}
  - {ucx.recv: {conn: out, tag: 0, mask: 0, wait: false}, as: waiting}
  - {ucx.bench: {from: out, to: back, test: latency, size: 8, iterations: 1}, as: once}
  - {ucx.bench: {from: back, to: out, test: bandwidth, size: 1MiB, memory: device, iterations: 40}, as: stream}
  - {ucx.bench: {from: out, to: back, test: bandwidth, size: 1024GiB}, error: no_memory}
  - {ucx.recv: {conn: back, tag: 0}, expect: {value: 7}}
  - ucx.send: {conn: back, tag: 1, value: 8}
  - {ucx.wait: {request: waiting}, expect: {value: 8}}
`))
	wantFigures(t, o.Cases)
}

// wantFigures checks that the benches named once and stream have figures that make sense.
func wantFigures(t *testing.T, cases []engine.Case) {
	t.Helper()
	for _, c := range cases {
		for _, name := range []string{"once", "stream"} {
			if m := c.Metrics[name]; m["p50_us"] <= 0 || m["p99_us"] < m["p50_us"] || m["gb_per_s"] <= 0 {
				t.Errorf("%s: %s measured %v", c.ID, name, m)
			}
		}
	}
}

func TestBenchChecksItsData(t *testing.T) {
	for _, test := range []string{"latency", "bandwidth"} {
		const step = "  - ucx.bench: {from: out, to: back, test: %s, size: 64KiB, memory: device}"
		file := benchScenario(t, fmt.Sprintf(step, test))
		for _, c := range optest.Catch(t, corruptedData, optest.Want{Code: ops.Mismatch, At: "ucx.bench"}, file).Cases {
			if c.Failure == nil || c.Failure.Code != ops.Mismatch {
				t.Errorf("%s, %s: got %+v", test, c.ID, c.Failure)
			}
		}
	}
}

func TestBenchEndsAtItsDeadline(t *testing.T) {
	optest.Pass(t, benchScenario(t, `
  - ucx.bench: {from: out, to: back, test: bandwidth, size: 4MiB, iterations: 10000000}
    timeout: 400ms
    error: timeout
`))
}

func TestBenchNeedsTheEndsOfOneConnection(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	out, _ := d.pair(bySocket)
	_, other := d.pair(bySocket)
	_, err := try(d, benchOp, benchArgs{From: out, To: other})
	wantError(t, err, ops.Invalid, "not the two ends")
}

func TestPercentiles(t *testing.T) {
	var times []time.Duration
	for i := range 200 {
		times = append(times, time.Duration(i+1)*2*time.Microsecond)
	}
	if p50, p99 := perLeg(times, 2); p50 != 100 || p99 != 198 {
		t.Errorf("got %v and %v", p50, p99)
	}
}
