package shrinktest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
	"scenariorunner/ops/ucx"
)

// neededVariable is the only one of a long scenario's variables that the planted crashes need.
const neededVariable = "UCX_TCP_MAX_POLL"

const longHeader = `timeout: 20s
env:
  UCX_TLS: tcp,self
  UCX_TCP_NODELAY: "y"
  UCX_RNDV_THRESH: 8k
  UCX_MAX_RNDV_RAILS: "1"
  UCX_KEEPALIVE_NUM_EPS: "64"
  UCX_TCP_MAX_POLL: "8"
  UCX_BCOPY_BW: 6000MBs
  UCX_TM_THRESH: "2048"
procs:
  main: {env: {UCX_MAX_EAGER_RAILS: "1"}}
  peer: {env: {UCX_MAX_EAGER_RAILS: "1"}}
`

// crash is a planted bug that ends a process in the middle of a transfer.
type crash struct {
	// op is the op after whose handler the process ends, at the nth call that strikes.
	op      string
	nth     int
	strikes func(step) bool
	// mostSteps is the size of a scenario that has just the transfers which the crash needs.
	mostSteps int
}

func hasLargeBuffer(s step) bool { return s.buffer("Buffer").Span.Size >= large }

func onlyPosts(s step) bool { return !s.args.FieldByName("Wait").Bool() }

// A connection takes five steps, and a second one three more.
// A transfer takes two buffers, a send, a receive and up to two waits.
var crashes = map[string]crash{
	"crash-after-send":       {op: "ucx.send", nth: 1, strikes: hasLargeBuffer, mostSteps: 12},
	"crash-after-third-send": {op: "ucx.send", nth: 3, strikes: hasLargeBuffer, mostSteps: 26},
	"crash-after-posting":    {op: "ucx.recv", nth: 1, strikes: onlyPosts, mostSteps: 12},
	"crash-after-wait":       {op: "ucx.wait", nth: 2, strikes: func(step) bool { return true }, mostSteps: 20},
}

func (c crash) plant(p *cli.Program) {
	calls := 0
	in(c.op, func(s step) (any, error) {
		result, err := s.run()
		if os.Getenv(neededVariable) != "" && c.strikes(s) {
			calls++
		}
		if calls == c.nth {
			os.Exit(9)
		}
		return result, err
	})(p)
}

// longProgram gives the steps of a program from the hunt's generator. It has 100 steps or more.
func longProgram(t *testing.T, random *rand.Rand) string {
	t.Helper()
	settings := ops.Description{Text: "# UCP configuration\nUCX_RNDV_THRESH=auto\n"}
	host := ops.Host{Record: ops.Record{"ucx_transports": []string{"self", "tcp"}}}
	generator, err := ucx.Backend.Hunter.New(settings, host, func(string, string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	for {
		steps := generator.Program(random, []ops.Variable{{Name: "UCX_TLS", Value: "tcp,self"}}).Text()
		if strings.Count(steps, "\n  - ") >= 100 {
			return steps
		}
	}
}

// longScenarioThatCrashes draws programs until one meets the planted crash, and gives its file.
func longScenarioThatCrashes(t *testing.T, bug string, random *rand.Rand) string {
	t.Helper()
	for range 20 {
		path := optest.File(t, longHeader+longProgram(t, random))
		// The short timeout only ends the wait for the process that has crashed.
		quick := optest.File(t, strings.Replace(read(t, path), "timeout: 20s", "timeout: 1s", 1))
		if failure := optest.Run(t, bug, quick).Cases[0].Failure; failure != nil && failure.Code == ops.Crash {
			return path
		}
	}
	t.Fatal("no program meets the crash")
	return ""
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var (
	variableName = regexp.MustCompile(`UCX_\w+:`)
	runsOfSearch = regexp.MustCompile(`from \d+ steps to \d+, in (\d+) runs`)
)

// The steps after a crash never run, so only the ops' declared effects can keep the result sound.
func TestALongScenarioThatCrashesInMidTransferComesDownToASoundOne(t *testing.T) {
	const mostRuns = 250
	optest.Need(t, "ucx")
	for i, bug := range slices.Sorted(maps.Keys(crashes)) {
		for seed := range *seeds {
			t.Run(fmt.Sprint(bug, "/", seed), func(t *testing.T) {
				t.Parallel()
				random := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
				result := shrink(t, bug, longScenarioThatCrashes(t, bug, random))
				optest.Catch(t, bug, optest.Want{Code: ops.Crash, At: crashes[bug].op}, result.path)
				optest.Pass(t, result.path)

				if steps := len(result.ops()); steps > crashes[bug].mostSteps {
					t.Errorf("it has %d steps, and %d would do", steps, crashes[bug].mostSteps)
				}
				variables := variableName.FindAllString(result.text, -1)
				if !slices.Equal(variables, []string{neededVariable + ":"}) {
					t.Errorf("it has the variables %s", variables)
				}
				runs, err := strconv.Atoi(runsOfSearch.FindStringSubmatch(result.progress)[1])
				if err != nil || runs > mostRuns {
					t.Errorf("it took %d runs, and %d should do (%v)", runs, mostRuns, err)
				}
			})
		}
	}
}

// Each scenario crashes at its first large send, and needs the later steps in order to pass without the crash.
func TestTheStepsAfterACrashFinishWhatHasBegun(t *testing.T) {
	const connected = `timeout: 20s
env: {UCX_TLS: tcp, UCX_RNDV_THRESH: 1k, UCX_TCP_MAX_POLL: "8"}
procs: {peer: {}}
steps:
  - {ucx.open: {error_mode: peer}, as: client}
  - {ucx.open: {error_mode: peer}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - {mem.alloc: {size: 64KiB}, as: sent}
`
	optest.Need(t, "ucx")
	for name, test := range map[string]struct{ steps, keeps string }{
		"the receive with its room": {keeps: "{size: 4KiB}", steps: `
  - {mem.alloc: {size: 80KiB}, proc: peer, as: got}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - ucx.recv: {conn: back, tag: 1, buffer: got}`},
		"the whole buffer in place of its views": {keeps: "buffers: [got]", steps: `
  - {mem.alloc: {size: 64KiB}, proc: peer, as: got}
  - {mem.view: {buffer: got, size: 32KiB}, as: front}
  - {mem.view: {buffer: got, offset: 32KiB}, as: rest}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - ucx.recv: {conn: back, tag: 1, buffers: [front, rest]}`},
		"the truncation": {keeps: "error: truncated", steps: `
  - {mem.alloc: {size: 32KiB}, proc: peer, as: got}
  - {ucx.recv: {conn: back, tag: 1, buffer: got, wait: false}, as: receiving}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - {ucx.wait: {request: receiving}, error: truncated}`},
		"the receive that is not canceled": {keeps: "buffer: got", steps: `
  - {mem.alloc: {size: 64KiB}, proc: peer, as: got}
  - {ucx.recv: {conn: back, tag: 1, wait: false}, as: unmatched}
  - ucx.cancel: {request: unmatched}
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - ucx.recv: {conn: back, tag: 1, buffer: got}`},
		"the receive on the same connection": {keeps: "conn: back2", steps: `
  - {mem.alloc: {size: 64KiB}, proc: peer, as: got}
  - {ucx.connect: {from: client, to: server, fresh: true}, as: out2}
  - ucx.send: {conn: out2, tag: 9, value: 1}
  - {ucx.accept: {manager: server, tag: 9}, as: back2}
  - ucx.recv: {conn: back, tag: 1, wait: false}
  - ucx.send: {conn: out2, tag: 1, buffer: sent}
  - ucx.recv: {conn: back2, tag: 1, buffer: got}
  - ucx.send: {conn: out, tag: 1, value: 1}`},
		"the forced close with its error mode": {keeps: "error_mode: peer", steps: `
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - ucx.close: {conn: out, mode: force}`},
		"the kill": {keeps: "error: peer_lost", steps: `
  - {ucx.send: {conn: out, tag: 1, buffer: sent}, as: sending}
  - ucx.probe: {conn: back, tag: 1, wait: true}
  - proc.kill: {name: peer}
  - {ucx.wait: {request: sending}, error: peer_lost}`},
		"as many receives as sends": {keeps: "ucx.recv", steps: `
  - {mem.alloc: {size: 64KiB}, proc: peer, as: got}
  - repeat: {times: 3, steps: [ucx.send: {conn: out, tag: 1, buffer: sent}]}
  - repeat: {times: 3, steps: [ucx.recv: {conn: back, tag: 1, buffer: got}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const bug = "crash-after-send"
			whole := optest.File(t, connected+test.steps)
			optest.Pass(t, whole)
			result := shrink(t, bug, whole)
			optest.Catch(t, bug, optest.Want{Code: ops.Crash, At: "ucx.send"}, result.path)
			optest.Pass(t, result.path)
			if !strings.Contains(result.text, test.keeps) {
				t.Errorf("it lacks %q", test.keeps)
			}
		})
	}
}
