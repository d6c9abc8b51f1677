package workertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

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
	// Kills follow the run's progress, not the clock, so that it ends on a slow machine too.
	const casesPerKill = 100
	random, pid := rand.New(rand.NewPCG(1, 1)), r.Process.Pid
	var kills, next int
	var memory, open []int
	for ; alive(pid); time.Sleep(20 * time.Millisecond) {
		done := len(r.journal())
		if done < next || done > chaosCases*9/10 {
			continue
		}
		memory, open, next = append(memory, residentBytes(pid)), append(open, len(optest.Descriptors(pid))), done+casesPerKill
		if workers := children(pid); len(workers) > 0 && killChild(workers[random.IntN(len(workers))], pid) {
			kills++
		}
	}
	cases := r.endWith(1).Outcome().Cases
	if len(cases) != chaosCases {
		t.Fatalf("%d cases are reported", len(cases))
	}

	finished, codes := map[string]int{}, map[ops.Code]int{}
	for _, e := range r.journal() {
		finished[e.text]++
	}
	for n, c := range cases {
		switch times := finished[fmt.Sprint(n)]; {
		case c.ID != fmt.Sprintf("chaos[n=%d]", n) || times > 1:
			t.Fatalf("case %d is %s, and ran %d times", n, c.ID, times)
		case c.Status == "pass" && times == 1 && n%500 != 499:
		case c.Status == "fail" && (c.Failure.Code == ops.Crash || n%500 == 499):
			codes[c.Failure.Code]++
		default:
			t.Errorf("%s is %s, and finished %d times: %+v", c.ID, c.Status, times, c.Failure)
		}
	}
	if codes[ops.Crash] == 0 || codes[ops.Crash] > kills {
		t.Fatalf("%d kills gave %d crashes", kills, codes[ops.Crash])
	}
	t.Logf("%d kills; failures %v; %d to %d descriptors; %d to %d MiB", kills, codes, slices.Min(open), slices.Max(open), memory[0]>>20, slices.Max(memory)>>20)
	// Three jobs have six workers out and at most 14 idle, with four descriptors each.
	if most := slices.Max(open); most > 100 {
		t.Errorf("the runner had %d descriptors open", most)
	}
	if growth := slices.Max(memory) - memory[0]; growth > 48<<20 {
		t.Errorf("the runner grew by %d MiB", growth>>20)
	}
}
