package main

import (
	"fmt"
	"time"

	"scenariorunner/ops"
)

// transfer is a test that both ucx.bench and ucx_perftest can run.
type transfer struct {
	id, what string
	// tls is UCX_TLS. It is empty for device memory, where UCX chooses.
	tls     string
	latency bool
	size    int64
}

var transfers = []transfer{
	{"latency/sm", "latency at 8 B, shared memory", "sm", true, 8},
	{"latency/tcp", "latency at 8 B, TCP", "tcp", true, 8},
	{"bandwidth/sm", "bandwidth at 1 MiB, shared memory", "sm", false, mebibyte},
	{"bandwidth/tcp", "bandwidth at 1 MiB, TCP", "tcp", false, mebibyte},
	{"bandwidth/device", "bandwidth at 64 MiB, device memory", "", false, 64 * mebibyte},
}

func (t transfer) onDevice() bool { return t.tls == "" }

// speed is the outcome of a transfer: the median of half a round trip, and 10^9 bytes a second.
type speed struct{ micros, rate float64 }

func (b *bench) transferRows() (rows []row) {
	for _, t := range transfers {
		rows = append(rows, row{
			id: "ucx/" + t.id, what: "`ucx.bench` " + t.what, beside: "`ucx_perftest`",
			goals: []goal{within(0.05)}, measure: func() (reading, error) { return b.compareTransfer(t) },
		})
	}
	return rows
}

func (b *bench) compareTransfer(t transfer) (got reading, err error) {
	// Single runs of either program spread by over 10%, so it takes many to settle 5%.
	budget := 40 * time.Second
	if t.onDevice() && b.host.Device != b.device {
		return got, errNoGPU
	}
	perftest, err := b.findPerftest()
	if err != nil {
		return got, err
	}
	figure, suffix := func(s speed) float64 { return s.rate }, "GB/s"
	if t.latency {
		figure, suffix = func(s speed) float64 { return s.micros }, "µs"
	}
	var ours speed
	medians, rounds, err := b.interleave(budget, func() (_ float64, err error) {
		ours, got.emulated, err = b.benchTransfer(t)
		return figure(ours), err
	}, func() (float64, error) {
		theirs, err := b.runPerftest(perftest, t, t.iterations(ours))
		return figure(theirs), err
	})
	if err != nil {
		return got, err
	}
	got.figures = []float64{medians[0] / medians[1]}
	got.detail = fmt.Sprintf("%s against %s %s; %s", rounded(medians[0]), rounded(medians[1]), suffix, rounds)
	return got, nil
}

// iterations gives the count that takes as long at this speed as ucx.bench's default does.
func (t transfer) iterations(s speed) int64 {
	const aim, fewest = 400 * time.Millisecond, 10
	messages := int64(s.rate * float64(aim.Nanoseconds()) / float64(t.size))
	if t.latency {
		messages /= 2
	}
	return max(messages, fewest)
}

// environment is what both programs get. Host transfers are spared the start of CUDA.
func (t transfer) environment() []string {
	if t.onDevice() {
		return []string{"UCX_NET_DEVICES=lo"}
	}
	return []string{"UCX_NET_DEVICES=lo", "UCX_TLS=" + t.tls, hideGPU}
}

func (b *bench) benchTransfer(t transfer) (_ speed, emulated bool, err error) {
	test := "bandwidth"
	if t.latency {
		test = "latency"
	}
	scenario, device := "bench/ucx-"+test, ops.Emulated
	id := fmt.Sprintf("%s[tls=%s,size=%d]", scenario, t.tls, t.size)
	if t.onDevice() {
		scenario, device = "bench/ucx-device", b.device
		id = fmt.Sprintf("%s[size=%d]", scenario, t.size)
	}
	files, err := b.unpack(scenario + ".yaml")
	if err != nil {
		return speed{}, false, err
	}
	p := b.run(files[0], "--case", id, "--device", device)
	p.Env = append(p.Env, t.environment()...)
	r, err := p.record()
	if err != nil {
		return speed{}, false, err
	}
	c, err := r.passed(id)
	return speed{c.Metrics[test]["p50_us"], c.Metrics[test]["gb_per_s"]}, c.Emulated, err
}
