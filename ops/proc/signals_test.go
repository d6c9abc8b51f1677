package proc

import (
	"fmt"
	"testing"

	"scenariorunner/ops/optest"
)

// tickers has three processes append to one file: a program, its child, and an orphan in a session of its own.
const tickers = `procs: {server: {}}
steps:
  - proc.run:
      command:
        - sh
        - -c
        - |
          tick='echo $$ >>pids; while :; do echo $0 >>ticks; sleep 0.01; done'
          (setsid sh -c "$tick" orphan &)
          sh -c "$tick" child &
          until grep -q orphan ticks && grep -q child ticks; do sleep 0.01; done
          echo $PPID >supervisor
          echo up
          exec sh -c "$tick" program
      wait: false
      ready: ^up
    proc: server
`

func TestStopAndContReachAllOfAProcesssPrograms(t *testing.T) {
	optest.Pass(t, "--trust", optest.File(t, tickers+`
  - proc.kill: {name: server, signal: stop}
  - proc.run: {command: [sh, -c, 'rm ticks; sleep 0.3; test ! -e ticks']}
  - proc.kill: {name: server, signal: cont}
  - proc.run: {command: [sh, -c, 'until sort -u ticks | wc -l | grep -q 3; do sleep 0.01; done']}
`))
}

func TestContLeavesAProgramThatStoppedItself(t *testing.T) {
	optest.Pass(t, "--trust", optest.File(t, `procs: {server: {}}
steps:
  - {proc.run: {command: [sh, -c, 'echo $$ >pid; echo up; kill -STOP $$'], wait: false, ready: up}, proc: server}
  - proc.run: {command: [sh, -c, 'read pid <pid; until grep -q ") T" /proc/$pid/stat; do sleep 0.01; done']}
  - proc.kill: {name: server, signal: stop}
  - proc.kill: {name: server, signal: cont}
  - proc.run: {command: [sh, -c, 'read pid <pid; grep -q ") T" /proc/$pid/stat']}
`))
}

func TestAProcesssProgramsHaveEndedWhenItHas(t *testing.T) {
	// The supervisor is stopped, so it cannot be what kills them in time.
	const steps = `
  - proc.run: {command: [sh, -c, 'until wc -l <pids | grep -q 3; do sleep 0.01; done']}
  - proc.run: {command: [sh, -c, 'xargs kill -STOP <supervisor']}
  - %s
  - proc.run:
      command:
        - sh
        - -c
        - |
          trap 'xargs kill -CONT <supervisor' EXIT
          while read pid; do ! grep -s ') [^Z]' /proc/$pid/stat || exit 1; done <pids
`
	for name, end := range map[string]string{
		"kill":           "proc.kill: {name: server}",
		"exit":           "proc.exit: {name: server}",
		"stop, and kill": "steps: [proc.kill: {name: server, signal: stop}, proc.kill: {name: server}]",
	} {
		t.Run(name, func(t *testing.T) {
			optest.Pass(t, "--trust", optest.File(t, tickers+fmt.Sprintf(steps, end)))
		})
	}
}

func TestUsageCountsAProcesssPrograms(t *testing.T) {
	// The child of the program holds 64 MiB and six further files.
	// The burner ends once /proc says that it has used a second. `ulimit -t` samples, and ends it early under load.
	optest.Pass(t, "--trust", optest.File(t, `timeout: 2m
steps:
  - {proc.usage: {}, as: before}
  - proc.run:
      command:
        - sh
        - -c
        - |
          exec 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0
          dd if=/dev/zero bs=64M count=1 | { head -c 1 >/dev/null; echo up; sleep 600; }
      wait: false
      ready: up
  - {proc.usage: {}, as: holding}
  - assert:
      - holding.resident - before.resident > 60 * MiB
      - holding.descriptors - before.descriptors >= 18
      - holding.threads - before.threads >= 3
  - repeat:
      times: 1
      steps:
        - proc.run:
            command:
              - sh
              - -c
              - |
                burn() {
                  while read stat </proc/self/stat; do
                    set -- $stat
                    [ $$((${14} + ${15})) -lt 100 ] || break
                  done
                }
                burn & wait
        - {proc.usage: {}, as: ended}
        - assert: ended.cpu_us - holding.cpu_us > 800000
  - {proc.usage: {}, as: released}
  - assert: released.cpu_us - holding.cpu_us > 800000
`))
}
