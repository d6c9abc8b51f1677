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
	// op is the argument of ucx.bench that names UCX's call.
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

// transfers gives the tagged tests, and then the same tests for each other call.
func transfers() []transfer {
	all := slices.Clone(tagged)
	for _, op := range []string{"put", "get", "am"} {
		for _, t := range tagged {
			t.id = op + "/" + t.id
			t.what = op + " " + t.what
			t.op = op
			all = append(all, t)
		}
	}
	return all
}

// perftestTests gives ucx_perftest's arguments for each op's latency, and for its bandwidth.
var perftestTests = map[string]struct{ latency, bandwidth []string }{
	"tag": {[]string{"-t", "tag_lat"}, []string{"-t", "tag_bw"}},
	"put": {[]string{"-t", "ucp_put_lat"}, []string{"-t", "ucp_put_bw"}},
	"get": {[]string{"-t", "ucp_get"}, []string{"-t", "ucp_get", "-O", "32"}},
	"am":  {[]string{"-t", "ucp_am_lat"}, []string{"-t", "ucp_am_bw"}},
}

func (t transfer) onDevice() bool { return t.tls == "" }

// speed is the outcome of a transfer.
type speed struct {
	// micros is the median of half a round trip.
	micros float64
	// rate is in 10^9 bytes a second.
	rate float64
}

// figure gives the part of a speed that the transfer's row shows.
func (t transfer) figure(s speed) float64 {
	if t.latency {
		return s.micros
	}
	return s.rate
}

func (t transfer) unitName() string {
	if t.latency {
		return "µs"
	}
	return "GB/s"
}

// transferRows give each figure of ucx.bench as a share of the figure from ucx_perftest.
func (b *bench) transferRows() []row {
	var rows []row
	for _, t := range transfers() {
		rows = append(rows, row{
			id:      "ucx/" + t.id,
			what:    "`ucx.bench` " + t.what,
			beside:  "`ucx_perftest`",
			units:   []unit{percent},
			measure: func() (reading, error) { return b.compareTransfer(t) },
		})
	}
	return rows
}

func (b *bench) compareTransfer(t transfer) (reading, error) {
	if t.onDevice() && !b.hasGPU() {
		return reading{}, errNoGPU
	}
	perftest, err := b.findPerftest()
	if err != nil {
		return reading{}, err
	}

	// In each round ucx.bench goes first, and its speed decides the number of ucx_perftest's iterations.
	var ours speed
	var emulated bool
	timeOurs := func() (float64, error) {
		var err error
		ours, emulated, err = b.benchTransfer(t)
		return t.figure(ours), err
	}
	timeTheirs := func() (float64, error) {
		theirs, err := b.runPerftest(perftest, t, t.iterations(ours))
		return t.figure(theirs), err
	}
	// Single runs of either program spread by over 10%, so it takes many to settle 5%.
	got, err := b.ratio(40*time.Second, t.unitName(), timeOurs, timeTheirs)
	got.emulated = emulated
	return got, err
}

// iterations gives the count that takes as long at this speed as ucx.bench's default does.
func (t transfer) iterations(s speed) int64 {
	const aim, fewest = 400 * time.Millisecond, 10
	messages := int64(s.rate * float64(aim.Nanoseconds()) / float64(t.size))
	// An iteration of a ping-pong is two messages. A get needs no answer.
	if t.latency && t.op != "get" {
		messages /= 2
	}
	return max(messages, fewest)
}

// environment gives the variables that both programs get. Host transfers are spared the start of CUDA.
func (t transfer) environment() []string {
	if t.onDevice() {
		return []string{"UCX_NET_DEVICES=lo"}
	}
	variables := []string{"UCX_NET_DEVICES=lo", "UCX_TLS=" + t.tls, hideGPU}
	if t.tls == "tcp" && !t.latency {
		// ucx_perftest never writes its buffer, so it would send the kernel's one page of zeros.
		// This has malloc write it.
		variables = append(variables, "UCX_ALLOC_PRIO=heap", "MALLOC_PERTURB_=90")
	}
	return variables
}

// scenario names the suite's scenario for the transfer, and its case there.
func (t transfer) scenario() (name, caseID string) {
	name = t.step()
	axes := fmt.Sprintf("tls=%s,size=%d", t.tls, t.size)
	if t.onDevice() {
		name = "device"
		axes = fmt.Sprintf("size=%d", t.size)
	}
	if t.op != "tag" {
		name = "calls-" + name
		axes = "op=" + t.op + "," + axes
	}
	name = "bench/ucx-" + name
	return name, name + "[" + axes + "]"
}

// step names the scenario's step that has the transfer's metrics.
func (t transfer) step() string {
	if t.latency {
		return "latency"
	}
	return "bandwidth"
}

// benchTransfer runs a transfer through ucx.bench.
func (b *bench) benchTransfer(t transfer) (got speed, emulated bool, err error) {
	scenario, caseID := t.scenario()
	files, err := b.unpack(scenario + ".yaml")
	if err != nil {
		return speed{}, false, err
	}
	device := ops.Emulated
	if t.onDevice() {
		device = b.device
	}
	run := b.run(files[0], "--case", caseID, "--device", device)
	run.Env = append(run.Env, t.environment()...)
	c, err := run.passedCase(caseID)
	if err != nil {
		return speed{}, false, err
	}
	figures := c.Metrics[t.step()]
	return speed{micros: figures["p50_us"], rate: figures["gb_per_s"]}, c.Emulated, nil
}
