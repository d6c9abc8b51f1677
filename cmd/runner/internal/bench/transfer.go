package main

import (
	"fmt"
	"slices"
	"time"

	"scenariorunner/ops"
)

// transfer is a test that both ucx.bench and ucx_perftest can run.
type transfer struct {
	id, what string
	// op is that of ucx.bench.
	op string
	// tls is UCX_TLS. It is empty for device memory, where UCX chooses.
	tls     string
	latency bool
	size    int64
}

var tagged = []transfer{
	{"latency/sm", "latency at 8 B, shared memory", "tag", "sm", true, 8},
	{"latency/tcp", "latency at 8 B, TCP", "tag", "tcp", true, 8},
	{"bandwidth/sm", "bandwidth at 1 MiB, shared memory", "tag", "sm", false, mebibyte},
	{"bandwidth/tcp", "bandwidth at 1 MiB, TCP", "tag", "tcp", false, mebibyte},
	{"bandwidth/device", "bandwidth at 64 MiB, device memory", "tag", "", false, 64 * mebibyte},
}

// transfers has the tagged tests, and then the same for each other call.
var transfers = func() []transfer {
	all := slices.Clone(tagged)
	for _, op := range []string{"put", "get", "am"} {
		for _, t := range tagged {
			t.id, t.what, t.op = op+"/"+t.id, op+" "+t.what, op
			all = append(all, t)
		}
	}
	return all
}()

// perftestTests gives ucx_perftest's arguments for each op's latency, and for its bandwidth.
var perftestTests = map[string]struct{ latency, bandwidth []string }{
	"tag": {[]string{"-t", "tag_lat"}, []string{"-t", "tag_bw"}},
	"put": {[]string{"-t", "ucp_put_lat"}, []string{"-t", "ucp_put_bw"}},
	"get": {[]string{"-t", "ucp_get"}, []string{"-t", "ucp_get", "-O", "32"}},
	"am":  {[]string{"-t", "ucp_am_lat"}, []string{"-t", "ucp_am_bw"}},
}

// goal bounds the figure as a share of that of ucx_perftest.
func (t transfer) goal() goal {
	switch {
	case t.op == "tag":
		return within(0.05)
	case t.latency:
		return atMost(1.05, percent)
	}
	return atLeast(0.95, percent)
}

func (t transfer) onDevice() bool { return t.tls == "" }

// speed is the outcome of a transfer: the median of half a round trip, and 10^9 bytes a second.
type speed struct{ micros, rate float64 }

func (b *bench) transferRows() (rows []row) {
	for _, t := range transfers {
		rows = append(rows, row{
			id: "ucx/" + t.id, what: "`ucx.bench` " + t.what, beside: "`ucx_perftest`",
			goals: []goal{t.goal()}, measure: func() (reading, error) { return b.compareTransfer(t) },
		})
	}
	return rows
}

func (b *bench) compareTransfer(t transfer) (got reading, err error) {
	// Single runs of either program spread by over 10%, so it takes many to settle 5%.
	budget := 40 * time.Second
	if t.onDevice() && b.host.Record.Text(ops.DeviceKey) != b.device {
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
	var emulated bool
	got, err = b.ratio(budget, suffix, func() (_ float64, err error) {
		ours, emulated, err = b.benchTransfer(t)
		return figure(ours), err
	}, func() (float64, error) {
		theirs, err := b.runPerftest(perftest, t, t.iterations(ours))
		return figure(theirs), err
	})
	got.emulated = emulated
	return got, err
}

// iterations gives the count that takes as long at this speed as ucx.bench's default does.
func (t transfer) iterations(s speed) int64 {
	const aim, fewest = 400 * time.Millisecond, 10
	messages := int64(s.rate * float64(aim.Nanoseconds()) / float64(t.size))
	if t.latency && t.op != "get" {
		messages /= 2
	}
	return max(messages, fewest)
}

// environment is what both programs get. Host transfers are spared the start of CUDA.
func (t transfer) environment() []string {
	if t.onDevice() {
		return []string{"UCX_NET_DEVICES=lo"}
	}
	variables := []string{"UCX_NET_DEVICES=lo", "UCX_TLS=" + t.tls, hideGPU}
	if t.tls == "tcp" && !t.latency {
		// ucx_perftest never writes its buffer, so it would send the kernel's one page of zeros. This has malloc write it.
		variables = append(variables, "UCX_ALLOC_PRIO=heap", "MALLOC_PERTURB_=90")
	}
	return variables
}

func (b *bench) benchTransfer(t transfer) (_ speed, emulated bool, err error) {
	test := "bandwidth"
	if t.latency {
		test = "latency"
	}
	name, axes, device := test, fmt.Sprintf("tls=%s,size=%d", t.tls, t.size), ops.Emulated
	if t.onDevice() {
		name, axes, device = "device", fmt.Sprintf("size=%d", t.size), b.device
	}
	if t.op != "tag" {
		name, axes = "calls-"+name, "op="+t.op+","+axes
	}
	scenario := "bench/ucx-" + name
	id := scenario + "[" + axes + "]"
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
