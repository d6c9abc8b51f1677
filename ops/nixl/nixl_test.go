package nixl

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// linked gives a scenario of these steps, after those of the suite's _link.yaml on 8 MiB.
// The given steps start at line 6.
func linked(t *testing.T, env, steps string) string {
	t.Helper()
	optest.Need(t, "nixl")
	file := optest.File(t, `vars: {size: 8MiB, memory: host}
env: {`+env+`}
procs: {peer: {}}
steps:
  - {include: {file: _link.yaml}, proc: peer}`+steps)
	link, err := os.ReadFile(optest.Scenario("nixl/_link"))
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(filepath.Dir(file), "_link.yaml"), string(link))
	return file
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

const stalledWrite = `
  - proc.kill: {name: peer, signal: stop}
  - {nixl.write: {peer: out, local: local, remote: remote, wait: false}, as: writing}`

func TestAFailureCarriesTheReasonOfNIXL(t *testing.T) {
	for name, test := range map[string]struct {
		env, steps string
		want       optest.Want
	}{
		"no transport": {
			env:  "UCX_TLS: '^tcp'",
			want: optest.Want{Code: ops.Unsupported, At: "nixl.open", Says: "no peer failure handler"},
		},
		"late region": {
			env: "NIXL_LOG_LEVEL: fatal",
			steps: `
  - {mem.alloc: {size: 8MiB}, proc: peer, as: late}
  - {nixl.register: {agent: there, buffer: late}, as: region}
  - nixl.write: {peer: out, local: local, remote: region}`,
			want: optest.Want{Code: ops.Invalid, Line: 8, Says: "nixl.connect again): createXferReq"},
		},
		"unseen until the end": {
			env: "UCX_TLS: ^sm",
			steps: stalledWrite + `
  - proc.kill: {name: peer}`,
			want: optest.Want{Code: ops.PeerLost, Line: 7, Says: "NIXL_ERR_REMOTE_DISCONNECT"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := optest.Catch(t, "", test.want, linked(t, test.env, test.steps)).Failed()[0].Failure
			if !strings.HasPrefix(f.Native, "NIXL status -") || strings.Contains(f.Title, "runner-") {
				t.Errorf("native is %q, and the title %q", f.Native, f.Title)
			}
		})
	}
}

func TestAnAgentClosesWhileAReleasedRequestKeepsItsRegionBusy(t *testing.T) {
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", stalledWrite+`
  - nixl.release: {request: writing}
  - proc.kill: {name: peer, signal: cont}
  - nixl.read: {peer: out, local: local, remote: remote, pieces: [{local: 0, remote: 0, size: 1}]}
  - {nixl.deregister: {region: remote}, error: busy}
  - nixl.close: {agent: there}`))
}

func TestAPendingRequestIsNotLostWithItsAgent(t *testing.T) {
	const closed = stalledWrite + `
  - nixl.close: {agent: here}
  - mem.free: {buffer: sent}`
	optest.Catch(t, "", optest.Want{Code: ops.Canceled, Line: 7}, linked(t, "UCX_TLS: ^sm", closed))
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", closed+`
  - {nixl.wait: {request: writing}, error: canceled}`))
}

func TestAWriteThatTimesOutKeepsItsRegionBusyUntilItEnds(t *testing.T) {
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", `
  - proc.kill: {name: peer, signal: stop}
  - {nixl.write: {peer: out, local: local, remote: remote, notify: late}, timeout: 200ms, error: timeout}
  - {nixl.deregister: {region: local}, error: busy}
  - proc.kill: {name: peer, signal: cont}
  - {nixl.notified: {agent: there}, expect: {text: late}}
  - compare: {actual: got, expected: sent}
  - repeat: {until: ending.error == "ok", steps: [{nixl.deregister: {region: local}, error: [ok, busy], as: ending}]}`))
}

func TestACaseMayEndWhileBytesMove(t *testing.T) {
	optest.Pass(t, "--repeat", "3", linked(t, "UCX_TLS: ^sm", `
  - proc.kill: {name: peer, signal: stop}
  - {nixl.read: {peer: out, local: local, remote: remote, wait: false}, as: reading}
  - nixl.release: {request: reading}
  - proc.kill: {name: peer, signal: cont}`))
}

func TestRegionsMustBelongToThePeer(t *testing.T) {
	optest.Pass(t, linked(t, "", `
  - {nixl.open: , as: other}
  - {nixl.register: {agent: other, buffer: sent}, as: foreign}
  - {nixl.write: {peer: out, local: foreign, remote: remote}, error: invalid}
  - {nixl.write: {peer: out, local: local, remote: foreign}, error: invalid}
  - {nixl.bench: {peer: out, local: remote, remote: remote, test: write}, error: invalid}
  - nixl.bench: {peer: out, local: local, remote: remote, test: write, pieces: {count: 2, size: 8, remote_stride: 7}}
    error: invalid
  - {nixl.connect: {from: here, to: here}, as: itself}
  - {nixl.bench: {peer: itself, local: local, remote: local, test: write}, error: invalid}
  - compare: {actual: got, expected: zero}`))
}

func TestARouteLeadsOneWay(t *testing.T) {
	optest.Pass(t, linked(t, "", `
  - {kv.cache: {seq_lens: [128], heads: 1, head_size: 8, fill: {model: 1}}, as: source}
  - {kv.cache: {seq_lens: [128], heads: 1, head_size: 8}, proc: peer, as: target}
  - {nixl.register: {agent: here, buffer: source.pool}, as: near}
  - {nixl.register: {agent: there, buffer: target.pool}, as: far}
  - nixl.connect: {from: here, to: there}
  - {kv.route: {from: source, to: target}, as: route}
  - {nixl.read: {peer: out, local: near, remote: far, pieces: route}, error: invalid}
  - {nixl.bench: {peer: out, local: near, remote: far, pieces: route, test: read}, error: invalid}
  - nixl.bench: {peer: out, local: near, remote: far, pieces: route, test: write, iterations: 1}
  - compare: {actual: target, expected: {model: 1}}`))
}

func TestAnAgentReachesItselfAndAnEmptyWriteStillNotifies(t *testing.T) {
	optest.Pass(t, linked(t, "", `
  - {nixl.connect: {from: here, to: here}, as: itself}
  - {mem.alloc: {size: 8MiB}, as: copy}
  - {nixl.register: {agent: here, buffer: copy}, as: region}
  - nixl.write: {peer: itself, local: local, remote: region, notify: ""}
  - {nixl.notified: {agent: here}, expect: {text: ""}}
  - compare: {actual: copy, expected: sent}
  - {mem.alloc: {size: 0}, as: nothing}
  - {nixl.register: {agent: here, buffer: nothing}, as: empty}
  - nixl.write: {peer: out, local: empty, remote: remote, notify: "n\0thing"}
  - {nixl.notified: {agent: there}, expect: {text: "n\0thing"}}`))
}

func TestRandomPiecesMoveAsInAModel(t *testing.T) {
	const size = 64
	random := rand.New(rand.NewPCG(1, 2))
	local, remote := make([]int, size), make([]int, size)
	for i := range size {
		local[i] = i
		remote[i] = size + i
	}
	steps := `
  - {mem.alloc: {size: 64, fill: {ramp: 0}}, as: a}
  - {mem.alloc: {size: 64, fill: {ramp: 64}}, proc: peer, as: b}
  - {nixl.register: {agent: here, buffer: a}, as: near}
  - {nixl.register: {agent: there, buffer: b}, as: far}
  - nixl.connect: {from: here, to: there}`
	const transferStep = "\n  - nixl.%s: {peer: out, local: near, remote: far, pieces: [%s], prepared: %t}"
	const compareStep = "\n  - compare: {actual: %s, expected: {values: %s}}"
	asYAML := func(values []int) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }
	for range 80 {
		prepared := random.IntN(2) == 0
		if random.IntN(2) == 0 {
			pieces := moveRandomPieces(random, local, remote, "{local: %d, remote: %d, size: %d}")
			steps += fmt.Sprintf(transferStep, "write", pieces, prepared)
		} else {
			pieces := moveRandomPieces(random, remote, local, "{remote: %d, local: %d, size: %d}")
			steps += fmt.Sprintf(transferStep, "read", pieces, prepared)
		}
		steps += fmt.Sprintf(compareStep, "a", asYAML(local))
		steps += fmt.Sprintf(compareStep, "b", asYAML(remote))
	}
	optest.Pass(t, linked(t, "", steps))
}

// moveRandomPieces copies pieces that do not land on each other, between two models of one size.
// It spells each piece by the format, which takes the source's offset, the target's offset and the size.
func moveRandomPieces(random *rand.Rand, source, target []int, format string) string {
	size := len(target)
	var pieces []string
	to := random.IntN(size)
	for to < size {
		length := random.IntN(min(size-to, 6) + 1)
		from := random.IntN(size - length + 1)
		copy(target[to:to+length], source[from:])
		pieces = append(pieces, fmt.Sprintf(format, from, to, length))
		to += length + random.IntN(16)
	}
	return strings.Join(pieces, ", ")
}

func TestADeregisterWaitsForTheWritesOfOtherProcesses(t *testing.T) {
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", stalledWrite+`
  - proc.kill: {name: peer, signal: cont}
  - nixl.deregister: {region: remote}
  - compare: {actual: got, expected: {seed: 1}}
  - mem.free: {buffer: got}`))
}

func TestCheckRefusesTheHandlesOfUCX(t *testing.T) {
	const both = `
  - {ucx.open: , as: manager}
  - {ucx.connect: {from: manager, to: manager}, as: conn}
  - {ucx.register: {manager: manager, buffer: sent}, as: theirs}
  - {ucx.send: {conn: conn, tag: 1, value: 1}, as: sending}
  - nixl.write: {peer: out, local: local, remote: theirs}
  - ucx.put: {conn: conn, local: sent, remote: remote}
  - nixl.wait: {request: sending}`
	optest.Refuse(t, linked(t, "", both),
		"test.yaml:10:", "must be a NIXL region", "test.yaml:11:", "must be a region", "must be a NIXL request")
}
