package launchtest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"scenariorunner/engine"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

var launchers = map[string]func(network, *testing.T) string{
	"ip":     network.byNamespace,
	"ssh":    network.bySSH,
	"mpirun": network.byMPI,
}

// eachLauncher runs a test for each launcher at once, each on a network of its own.
func eachLauncher(t *testing.T, test func(t *testing.T, n network, launcher string)) {
	t.Parallel()
	for name, launcher := range launchers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNetwork(t)
			test(t, n, launcher(n, t))
		})
	}
}

const (
	// twoProcesses sends 2 MiB each way in each of its cases.
	twoProcesses = "--filter=^ucx/processes"
	oneCase      = "--case=ucx/processes[bootstrap=socket,error_mode=none]"
)

func TestScenariosRunBetweenHosts(t *testing.T) {
	eachLauncher(t, func(t *testing.T, n network, launcher string) {
		o := n.near.launch(t, self(t), launcher, twoProcesses)()
		o.mustPass(t)
		for _, h := range []host{n.near, n.far} {
			want := len(o.Cases) * 2 << 20
			if got := h.received(t); got < want {
				t.Errorf("%d bytes reached %s over the link, want %d or more", got, h.address, want)
			}
		}
		optest.Eventually(t, "the far worker is gone", func() bool { return !n.far.hasWorker(t) })
	})
}

func TestSignalsReachTheFarWorker(t *testing.T) {
	eachLauncher(t, func(t *testing.T, n network, launcher string) {
		faults := write(t, t.TempDir(), "faults.yaml", `
procs: {peer: {}}
steps:
  - {mem.alloc: {size: 8}, proc: peer, as: held}
  - proc.kill: {name: peer, signal: stop}
  - proc.kill: {name: peer, signal: cont}
  - mem.read: {buffer: held}
  - proc.kill: {name: peer}
  - {mem.read: {buffer: held}, error: stale}
  - {mem.alloc: {size: 8}, proc: peer}
  - proc.kill: {name: peer, signal: stop}`)
		n.near.launch(t, self(t), launcher, faults)().mustPass(t)
		optest.Eventually(t, "the frozen worker is gone", func() bool { return !n.far.hasWorker(t) })
	})
}

func TestCutLinkFailsTheCase(t *testing.T) {
	eachLauncher(t, func(t *testing.T, n network, launcher string) {
		wait := n.near.launch(t, self(t), launcher, "testdata/stream.yaml")
		optest.Eventually(t, "data flows", func() bool { return n.far.received(t) > 4<<20 })
		output(t, "ip", "-n", n.far.namespace, "link", "set", link, "down")
		o := wait()
		if failure := o.mustFail(t); failure.Code != ops.Timeout || failure.Mistake || len(failure.Context) == 0 {
			t.Errorf("want a timeout in a round of the loop:\n%s", o.Console)
		}
		optest.Eventually(t, "the near worker is gone", func() bool { return !n.near.hasWorker(t) })
	})
}

func TestFailedLauncherIsNamed(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	for _, test := range []struct{ launcher, says string }{
		{"no-such-launcher", "not found"},
		{"true", "exited with status 0"},
		{"yes", "text without end"},
		{"ip netns exec " + n.far.namespace + "-absent", "Cannot open network namespace"},
		{setuptest.Tool(t, "ssh") + " -F none " + n.far.address, "Connection refused"},
		{setuptest.Tool(t, "mpirun") + " --no-such-flag", "no-such-flag"},
	} {
		program := strings.Fields(test.launcher)[0]
		t.Run(filepath.Base(program), func(t *testing.T) {
			n.near.launch(t, self(t), test.launcher, oneCase)().mustFail(t, "peer through "+program, test.says)
		})
	}
}

func TestSilentLauncherTimesOut(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	// The launch comes first, so that no other step has to end within the short timeout.
	file := write(t, t.TempDir(), "silent.yaml", "procs: {peer: {}}", "steps: [{mem.alloc: {size: 1}, proc: peer}]")
	o := n.near.launch(t, self(t), "sh -c 'exec sleep 600'", file, "--timeout=1s")()
	o.mustFail(t, "did not answer", "srun -u")
	optest.Eventually(t, "the launcher is gone", func() bool { return len(n.near.processes(t)) == 0 })
}

func TestBannerIsPassedOver(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	// The quotes around {} are for the far shell. The banner's last line has no end.
	launcher := n.bySSH(t) + " " + shellquote.Join(`echo Hello; printf 'Mind the quota'; exec '{}'`)
	o := n.near.launch(t, self(t), launcher, oneCase)()
	o.mustPass(t)
	if !slices.ContainsFunc(o.Cases[0].Warnings, func(w string) bool { return strings.Contains(w, "Mind the quota") }) {
		t.Errorf("no warning shows the banner:\n%s", o.Console)
	}
}

func TestOtherVersionIsRefused(t *testing.T) {
	t.Parallel()
	n := newNetwork(t)
	build := func(commit string) string {
		path := filepath.Join(t.TempDir(), "runner")
		flags := "-ldflags=-s -X scenariorunner/engine/cli.commit=" + commit
		output(t, "go", "build", flags, "-o", path, "scenariorunner/cmd/runner")
		return path
	}
	ours, theirs := build("aaaa"), build("bbbb")
	// The far shell takes the word after -c's script, which is our path, as its own name.
	launcher := n.byNamespace(t) + " " + shellquote.Join("sh", "-c", shellquote.Join("exec", theirs)+` "$@"`)
	n.near.launch(t, ours, launcher, oneCase)().mustFail(t, "another version", "aaaa", "bbbb")
}

func TestMPIShardsAddUpToOneRun(t *testing.T) {
	t.Parallel()
	h := newNetwork(t).near
	dir := t.TempDir()
	run := append([]string{self(t), "run", "--filter=^(ucx/basic|kv/compact|gdr/|workspace/basic)"}, backEnds(t)...)
	whole := h.record(t, run...)()
	whole.mustPass(t)

	mpirun := []string{setuptest.Tool(t, "mpirun"), "-n", "4", "--oversubscribe"}
	shardFlags := []string{"--shard=auto", "--json", filepath.Join(dir, "r%s.json")}
	if r := h.start(t, slices.Concat(mpirun, run, shardFlags)...)(); !r.ProcessState.Success() {
		t.Fatalf("%v:\n%s", r.ProcessState, &r.Console)
	}
	report := []string{self(t), "report"}
	for _, name := range []string{"r1", "r2", "r3", "r4"} {
		report = append(report, filepath.Join(dir, name+".json"))
	}
	merged := h.record(t, report...)()
	merged.mustPass(t)
	sameVerdict := func(a, b engine.Case) bool { return a.ID == b.ID && a.Status == b.Status }
	if !slices.EqualFunc(merged.Cases, whole.Cases, sameVerdict) {
		t.Errorf("the shards give other cases than one run:\n%s\n%s", merged.Console, whole.Console)
	}
	if partial := h.record(t, report[:len(report)-1]...)(); partial.Exit != 3 {
		t.Errorf("exit status %d without the last shard, want 3:\n%s", partial.Exit, partial.Console)
	}
}
