package workertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"scenariorunner/engine"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const chaosCases = 10_000

// In chaosScenario every 500th case must fail, and the others note their last step.
var chaosScenario = fmt.Sprintf(`name: chaos
matrix: {n: {from: 0, to: %d}}
procs: {peer: {}}
steps:
  - {mem.alloc: {size: $(1 + n), fill: {seed: $(n)}}, as: data}
  - {include: {file: _device.yaml, with: {data: data}}, if: n %% 4 == 1}
  - {include: {file: _peer.yaml, with: {data: data}}, if: n %% 4 == 2}
  - {include: {file: _ucx.yaml, with: {data: data}}, if: n %% 100 == 3}
  - {mem.fill: {buffer: data, fill: zero}, if: n %% 500 == 499}
  - compare: {actual: data, expected: {seed: $(n)}}
  - test.note: {text: $(n)}
`, chaosCases-1)

var chaosFragments = map[string]string{
	"_device.yaml": `steps:
  - {workspace.create: {batch: 1, size: 16k}, as: ws}
  - {workspace.mirror: {workspace: ws, tensors: [data]}, as: [mirror]}
  - {gdr.open: {}, as: gdr}
  - {gdr.alloc: {gdr: gdr, size: $(data.size)}, as: block}
  - gdr.write: {mapping: block.mapping, from: data}
  - compare: {actual: block.device, expected: mirror}
`,
	"_peer.yaml": `steps:
  - {mem.alloc: {size: $(data.size), fill: {seed: $(n)}}, proc: peer, as: there}
  - compare: {actual: there, expected: data}
`,
	// Over TCP alone, a UCX that is killed as it starts leaves nothing in /dev/shm.
	"_ucx.yaml": `steps:
  - {ucx.open: {error_mode: peer}, as: client}
  - {ucx.open: {error_mode: peer}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: $(data.size)}, proc: peer, as: arrived}
  - ucx.send: {conn: out, tag: 1, buffer: data}
  - ucx.accept: {manager: server, tag: 1, buffer: arrived}
  - compare: {actual: arrived, expected: data}
`,
}

func TestWorkersKilledAtRandom(t *testing.T) {
	optest.Need(t, "ucx")
	r := newRun(t, chaosScenario, "-j3", "-q", "--timeout", "15s")
	r.Env = append(r.Env, "UCX_TLS=tcp")
	for name, text := range chaosFragments {
		r.write(name, text)
	}
	r.startUntil("0")
	watched := killWorkersAtRandom(r)
	cases := r.endWith(1).Outcome().Cases
	if len(cases) != chaosCases {
		t.Fatalf("%d cases are reported", len(cases))
	}

	codes := checkChaosCases(t, cases, r.journal())
	if codes[ops.Crash] == 0 || codes[ops.Crash] > watched.kills {
		t.Fatalf("%d kills gave %d crashes", watched.kills, codes[ops.Crash])
	}

	mostOpen := slices.Max(watched.descriptors)
	mostMemory := slices.Max(watched.memory)
	t.Logf("%d kills; failures %v; %d to %d descriptors; %d to %d MiB",
		watched.kills, codes, slices.Min(watched.descriptors), mostOpen, watched.memory[0]>>20, mostMemory>>20)
	// Three jobs have six workers out and at most 14 idle, with four descriptors each.
	if mostOpen > 100 {
		t.Errorf("the runner had %d descriptors open", mostOpen)
	}
	// The race detector multiplies all use of memory, so the limit rises with the size at the start.
	allowedGrowth := max(48<<20, watched.memory[0])
	if growth := mostMemory - watched.memory[0]; growth > allowedGrowth {
		t.Errorf("the runner grew by %d MiB", growth>>20)
	}
}

// chaosRecord counts the kills of a run, and holds the runner's resident bytes and open descriptors at each attempt.
type chaosRecord struct {
	kills               int
	memory, descriptors []int
}

// killWorkersAtRandom returns when the runner has ended.
func killWorkersAtRandom(r *runner) chaosRecord {
	// Kills follow the run's progress, not the clock, so that the run ends on a slow machine too.
	const casesPerKill = 100
	random := rand.New(rand.NewPCG(1, 1))
	pid := r.Process.Pid
	var record chaosRecord
	nextKillAt := 0
	for ; alive(pid); time.Sleep(20 * time.Millisecond) {
		done := len(r.journal())
		if done < nextKillAt || done > chaosCases*9/10 {
			continue
		}
		nextKillAt = done + casesPerKill
		record.memory = append(record.memory, residentBytes(pid))
		record.descriptors = append(record.descriptors, len(optest.Descriptors(pid)))
		workers := children(pid)
		if len(workers) > 0 && killChild(workers[random.IntN(len(workers))], pid) {
			record.kills++
		}
	}
	return record
}

// checkChaosCases checks each case's status against the journal, and counts the failures by their codes.
func checkChaosCases(t *testing.T, cases []engine.Case, journal []journalEntry) map[ops.Code]int {
	finished := map[string]int{}
	for _, e := range journal {
		finished[e.text]++
	}
	codes := map[ops.Code]int{}
	for n, c := range cases {
		times := finished[fmt.Sprint(n)]
		mustFail := n%500 == 499
		switch {
		case c.ID != fmt.Sprintf("chaos[n=%d]", n) || times > 1:
			t.Fatalf("case %d is %s, and ran %d times", n, c.ID, times)
		case c.Status == "pass" && times == 1 && !mustFail:
		case c.Status == "fail" && (c.Failure.Code == ops.Crash || mustFail):
			codes[c.Failure.Code]++
		default:
			t.Errorf("%s is %s, and finished %d times: %+v", c.ID, c.Status, times, c.Failure)
		}
	}
	return codes
}
