package connector_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// useStacks has the test's runs take the Python of `make connectors`.
// Each process needs about 10 s to import a stack, so only CI's stage `connectors` runs these tests.
func useStacks(t *testing.T) {
	t.Helper()
	if os.Getenv("RUNNER_TEST_STACKS") == "" {
		t.Skip("set RUNNER_TEST_STACKS=1 to test with the real stacks")
	}
	t.Setenv("RUNNER_PYTHON", setuptest.Python(t, "connectors"))
}

// plantInStack has the test's runs change a file of an installed stack as they import it.
func plantInStack(t *testing.T, file, old, new string) {
	t.Helper()
	site, err := filepath.Abs("testdata/site")
	if err != nil {
		t.Fatal(err)
	}
	change, _ := json.Marshal(map[string]string{"file": file, "old": old, "new": new})
	t.Setenv("PYTHONPATH", site)
	t.Setenv("PLANT", string(change))
}

// The first of each bug's changes is its file.
var vllmBugs = map[string]plantedBug{
	// Layouts and index arithmetic
	"every rank reads the first heads": {
		[]string{"nixl/tp_mapping.py", "return tp_rank % (tp_size // remote_tp_size)", "return 0"},
		"splits[heads=8,tp=1-to-2]", mismatch(atTarget, "heads 4-7 hold the rows of heads 0-3"),
	},
	"a prefix hit reads the first blocks": {
		[]string{
			"nixl/base_worker.py",
			"< len(prefill_group):\n                    prefill_block_ids[i] = prefill_group[-num_decode_blocks:]",
			"< len(prefill_group):\n                    prefill_block_ids[i] = prefill_group[:num_decode_blocks]",
		},
		"prefix-hits[cached_tokens=32,tp=1-to-1]", mismatch(atTarget, "another row of the model"),
	},
	"small blocks are not rearranged": {
		[]string{"nixl/base_worker.py", "            if convert:\n", "            if False:\n"},
		"block-sizes[tp=1-to-1,blocks=decode-larger]", mismatch(atTarget, "another row of the model"),
	},
	"a window is a block short": {
		[]string{"nixl/base_scheduler.py", "cdiv(n_tokens, block_size) + 1 if", "cdiv(n_tokens, block_size) - 1 if"},
		"windows[window=40,tp=1-to-1]", mismatch(atTarget, "not written"),
	},

	// Lifetimes and aborts
	"prefill's lease ends at once": {
		[]string{"nixl/pull_scheduler.py", "time.perf_counter() + request_kv_blocks_ttl", "time.perf_counter()"},
		"frozen-decode[until=soon]", mismatch(atTarget, "model 9"),
	},
	"a read under way counts as done": {
		[]string{
			"nixl/base_worker.py", "\"PROC\":\n                        in_progress.append(handle)", "\"PROC\": pass",
		},
		"frozen-prefill[warm=true,tp=1-to-1]", mismatch(atTarget, ""),
	},
	"a lease never ends": {
		[]string{"nixl/base_worker.py", "self._reap_expired_send_leases(done_sending)", "pass"},
		"lost-decode", optest.Want{Code: ops.Timeout, At: "side: prefill"},
	},
	"decode remembers every request": {
		[]string{"nixl/base_worker.py", "_recving_metadata.pop(req_id, None)", "_recving_metadata.get(req_id)"},
		"leaks[ending=arrival]", mismatch("audit.remembered", ""),
	},
}

func TestTheSuiteCatchesBugsInNixlConnector(t *testing.T) {
	useStacks(t)
	for name, bug := range vllmBugs {
		t.Run(name, func(t *testing.T) {
			plantInStack(t, bug.changes[0], bug.changes[1], bug.changes[2])
			bug.catch(t, "--set", "adapter=vllm")
		})
	}
}

func TestVLLMsAdapterDrivesAConnectorOfOurOwn(t *testing.T) {
	useStacks(t)
	optest.Pass(t, "--trust", "../../docs/examples/connector/own-connector.yaml")

	// The guide has its reader run the suite's first cases on this example.
	module, err := filepath.Abs("../../docs/examples/connector/file_connector.py")
	if err != nil {
		t.Fatal(err)
	}
	options := fmt.Sprintf("options={connector: FileConnector, module: %q}", module)
	optest.Pass(t, "--trust", "--label", "connector", "--case", "connector/defaults[tp=1-to-1]", "--set", options)
}

func TestVLLMsOwnTensorsMustHaveTheCachesLayout(t *testing.T) {
	useStacks(t)
	plantInStack(t, "v1/kv_cache_layout.py", "        return self.value\n", "        return (0, 1, 3, 2, 4)\n")
	want := optest.Want{Code: ops.Unsupported, Line: openLine, Says: "lays its cache out otherwise: its head stride"}
	optest.Catch(t, "", want, scenario(t, "vllm"))
}

func TestABundleCarriesAVLLMConnectorOfOurOwn(t *testing.T) {
	useStacks(t)
	example, err := os.ReadFile("../../docs/examples/connector/file_connector.py")
	if err != nil {
		t.Fatal(err)
	}
	const load, loadNothing = "head[places] = torch.load(path)[job.tokens.start :]", "pass"
	module := write(t, t.TempDir()+"/own.py", strings.Replace(string(example), load, loadNothing, 1))
	out := t.TempDir()
	options := fmt.Sprintf("options={connector: FileConnector, module: %q}", module)
	optest.Command(t, "runner", "run", "--trust", "--out", out, "--set", options,
		"--case", "connector/defaults[tp=1-to-1]").EndWith(1)
	bundles, err := filepath.Glob(filepath.Join(out, "*.tar.gz"))
	if err != nil || len(bundles) != 1 {
		t.Fatalf("want one bundle, got %q: %v", bundles, err)
	}

	// The file on disk now has no bug, so only the bundle's copy can fail.
	write(t, module, string(example))
	replay := optest.Command(t, "runner", "replay", "--trust", bundles[0]).EndWith(1)
	if console := replay.Console.String(); !strings.Contains(console, "It failed the same way: mismatch") {
		t.Errorf("the replay printed:\n%s", console)
	}
}
