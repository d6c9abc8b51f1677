package shrinktest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// stoppers gives the bugs by which an op crashes or hangs before it has looked at its arguments.
// Every smaller scenario with that op fails too, so no run helps shrink to stay sound.
func stoppers() optest.Bugs {
	found := optest.Bugs{}
	const names = "mem.read c.call ucx.recv ucx.probe ucx.wait ucx.put nixl.write"
	for op := range strings.FieldsSeq(names) {
		found["crash-in-"+op] = in(op, func(step) (any, error) {
			os.Exit(9)
			return nil, nil
		})
		found["hang-in-"+op] = in(op, func(step) (any, error) {
			time.Sleep(time.Hour)
			return nil, nil
		})
	}
	return found
}

// stopped is a scenario that passes, and the op in which a planted bug stops it.
type stopped struct {
	op, text string
	hangs    bool
	// keeps is text that the result must have, where a run without it would pass by luck.
	keeps string
}

// checkShrunkFilesPass shrinks each scenario with its bug, and runs the result with and without the bug.
func checkShrunkFilesPass(t *testing.T, tests map[string]stopped) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bug, code := "crash-in-"+test.op, ops.Crash
			if test.hangs {
				bug = "hang-in-" + test.op
				code = ops.Timeout
			}
			whole := optest.File(t, test.text)
			optest.Pass(t, "--trust", whole)
			result := shrink(t, bug, whole)
			optest.Catch(t, bug, optest.Want{Code: code, At: test.op}, "--trust", result.path)
			optest.Pass(t, "--trust", result.path)
			if !strings.Contains(result.text, test.keeps) {
				t.Errorf("it lacks %q", test.keeps)
			}
		})
	}
}

func TestAVerdictThatTheFailureCutsOffKeepsItsGrounds(t *testing.T) {
	const filled = `timeout: 5s
vars: {n: 8}
steps:
  - {mem.alloc: {size: $(n), fill: zero}, as: b}
  - mem.fill: {buffer: b, fill: {byte: 1}}
`
	checkShrunkFilesPass(t, map[string]stopped{
		"the size that an until reads": {op: "mem.read", text: filled + `
  - repeat:
      times: 3
      until: len(r.values) == 8 && r.values[0] == 1
      steps: [{mem.read: {buffer: b}, as: r}]`},
		"the rounds that an until needs": {op: "mem.read", hangs: true, text: filled + `
  - repeat:
      times: 3
      until: r.values[0] == 2
      steps:
        - {mem.read: {buffer: b}, as: r, timeout: 1s}
        - mem.fill: {buffer: b, fill: {byte: 2}}`},
		"the expect that excuses an until": {op: "mem.read", text: filled + `
  - expect: {met: false}
    repeat: {times: 2, until: 'r.values[0] == 2', steps: [{mem.read: {buffer: b}, as: r}]}`},
		"the assert that excuses an until": {op: "mem.read", text: filled + `
  - as: poll
    repeat: {times: 2, until: 'r.values[0] == 2', steps: [{mem.read: {buffer: b}, as: r}]}
  - assert: poll.met == false`},
		"the size that a block's error needs": {op: "mem.read", text: filled + `
  - error: mismatch
    steps:
      - {mem.read: {buffer: b}, as: r}
      - let: {count: $(len(r.values))}
      - assert: count < 5`},
		"the expect that gives a block's error": {op: "mem.read", text: filled + `
  - error: mismatch
    steps: [{mem.read: {buffer: b, count: 1}, expect: {values: [0]}}]`},
		"the item that gives a block's error": {op: "mem.read", text: filled + `
  - error: mismatch
    steps:
      - {mem.read: {buffer: b}, as: r}
      - {assert: 'r.values[0] == x', each: {x: [1, 2]}}`},
		"a program's exit": {op: "mem.read", text: `timeout: 5s
steps:
  - {proc.run: {command: [sh, -c, 'echo 8; sleep 1; exit 3'], wait: false, ready: '(\d)', exit: 3}, as: p}
  - {mem.alloc: {size: '$(int(p.match[0]))'}, as: b}
  - mem.read: {buffer: b}
  - sleep: 1ms`},
	})
}

func TestATransferThatStopsAtItsStartShrinksToASoundFile(t *testing.T) {
	const connected = `timeout: 5s
env: {UCX_TLS: tcp, UCX_RNDV_THRESH: 1k}
procs: {peer: {}}
steps:
  - {ucx.open: {error_mode: peer}, as: client}
  - {ucx.open: {error_mode: peer}, proc: peer, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.connect: {from: server, to: client}, as: back}
  - {mem.alloc: {size: 64KiB, fill: {byte: 1}}, as: sent}
  - {mem.alloc: {size: 64KiB, fill: zero}, proc: peer, as: got}
`
	optest.Need(t, "ucx")
	checkShrunkFilesPass(t, map[string]stopped{
		"the kill before a block with an error": {op: "ucx.wait", keeps: "ucx.probe", text: connected + `
  - {ucx.send: {conn: out, tag: 1, buffer: sent}, as: sending}
  - ucx.probe: {conn: back, tag: 1, wait: true}
  - proc.kill: {name: peer}
  - {error: peer_lost, steps: [ucx.wait: {request: sending}]}`},
		"the size that a frozen peer holds up": {op: "ucx.wait", text: connected + `
  - proc.kill: {name: peer, signal: stop}
  - {ucx.send: {conn: out, tag: 1, buffer: sent}, as: sending}
  - {ucx.wait: {request: sending}, timeout: 200ms, error: timeout}
  - proc.kill: {name: peer, signal: cont}
  - ucx.recv: {conn: back, tag: 1, buffer: got}
  - ucx.wait: {request: sending}`},
		"the room for a put's pieces": {op: "ucx.put", text: connected + `
  - {ucx.register: {manager: server, buffer: got}, as: region}
  - ucx.put: {conn: out, local: sent, remote: region, pieces: [{local: 1024, remote: 2048, size: 2048}]}
  - ucx.flush: {conn: out}`},
		"parallel items": {op: "ucx.recv", text: connected + `
  - each: {i: [1, 2, 3]}
    parallel: true
    steps:
      - {ucx.send: {conn: out, tag: $(i), buffer: sent}, as: sending}
      - ucx.recv: {conn: back, tag: $(i), buffer: got}
      - ucx.wait: {request: sending}`},
		"a poll by a probe": {op: "ucx.probe", text: connected + `
  - ucx.send: {conn: out, tag: 1, buffer: sent}
  - repeat: {until: probe.found && probe.length > 5000, steps: [{ucx.probe: {conn: back, tag: 1}, as: probe}]}
  - ucx.recv: {conn: back, tag: 1, buffer: got}`},
	})
}

// The function writes four bytes for each element, and only its author knows that.
func TestOwnCodeKeepsTheRoomThatItNeeds(t *testing.T) {
	const loaded = `steps:
  - c.load: {source: 'void clear(int *p, int n) { while (n--) p[n] = 0; }'}
    as: library
  - {mem.alloc: {size: 4096}, as: b}
  - c.call: {library: library, function: clear, args: [b, {int32: 1024}]}
    timeout: 1s`
	checkShrunkFilesPass(t, map[string]stopped{
		"a crash": {op: "c.call", text: loaded},
		"a hang":  {op: "c.call", text: loaded, hangs: true},
	})
}

func TestANIXLWriteThatStopsShrinksToASoundFile(t *testing.T) {
	const connected = `timeout: 20s
procs: {peer: {}}
steps:
  - {nixl.open: {}, as: here}
  - {nixl.open: {}, proc: peer, as: there}
  - {mem.alloc: {size: 64KiB}, as: sent}
  - {mem.alloc: {size: 64KiB}, proc: peer, as: got}
  - {nixl.register: {agent: here, buffer: sent}, as: local}
  - {nixl.register: {agent: there, buffer: got}, as: remote}
  - {nixl.connect: {from: here, to: there}, as: out}
`
	optest.Need(t, "nixl")
	checkShrunkFilesPass(t, map[string]stopped{
		"a posted stride with a notification": {op: "nixl.write", text: connected + `
  - nixl.write: {peer: out, local: local, remote: remote, pieces: {count: 8, size: 4KiB}, notify: done, wait: false}
    as: writing
  - nixl.wait: {request: writing}
  - nixl.notified: {agent: there}`},
	})
}

// The program crashes as long as a marker file exists. Otherwise it wants eight bytes of input.
func TestAProgramThatCrashesKeepsItsInput(t *testing.T) {
	t.Parallel()
	marker := filepath.Join(t.TempDir(), "bug")
	if err := os.WriteFile(marker, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	result := shrink(t, "", optest.File(t, `steps:
  - {mem.alloc: {size: 8, fill: {byte: 65}}, as: b}
  - {proc.file: {name: data}, as: input}
  - mem.save: {buffer: b, file: $(input.path)}
  - proc.run:
      command: [sh, -c, 'test -e "$0" && kill -ABRT $$; grep -q AAAAAAAA "$1"', '`+marker+`', $(input.path)]`))
	optest.Catch(t, "", optest.Want{Code: ops.Crash, At: "proc.run"}, "--trust", result.path)
	if err := os.Remove(marker); err != nil {
		t.Fatal(err)
	}
	optest.Pass(t, "--trust", result.path)
}

// The known failure comes after the crash, and goes together with the xfail that excuses it.
func TestAKnownFailureGoesWithItsXfail(t *testing.T) {
	t.Parallel()
	result := shrink(t, "crash-in-mem.read", optest.File(t, `xfail: {reason: known, error: mismatch}
steps:
  - {mem.alloc: {size: 8, fill: zero}, as: b}
  - {mem.read: {buffer: b}, expect: {values: [1]}}
  - compare: {actual: b, expected: {byte: 1}}`))
	optest.Pass(t, result.path)
}
