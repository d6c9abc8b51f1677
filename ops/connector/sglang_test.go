package connector_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// The first of each bug's changes is its file.
var sglangBugs = map[string]plantedBug{
	// Layouts and index arithmetic
	"every rank gets the first heads": {
		[]string{"disaggregation/nixl/conn.py", "= src_head_start // dst_heads_per_rank", "= 0"},
		"splits[heads=8,tp=1-to-2]", mismatch(atTarget, "heads 4-7 hold the rows of heads 0-3"),
	},
	"a prefix hit writes to the first pages": {
		[]string{"disaggregation/decode.py", "][total_prefix_len:origin_input_len]", "][:origin_input_len]"},
		"prefix-hits[cached_tokens=32,tp=1-to-1]", mismatch(atTarget, "another row of the model"),
	},
	"every chunk is written to the first pages": {
		[]string{
			"disaggregation/common/conn.py",
			"slice(self.curr_idx, self.curr_idx + len(kv_indices))", "slice(0, len(kv_indices))",
		},
		"long-prompt[window=0]", mismatch(atTarget, "another row of the model"),
	},

	// Lifetimes and aborts
	"decode keeps an abort to itself": {
		[]string{
			"disaggregation/common/conn.py",
			"self._send_abort_notification(force_arm=force_arm)\n            self.abort_notified = True", "pass",
		},
		"abort-decode[warm=true,when=started]", mismatch(atTarget, "model 1"),
	},
	"prefill waits for a dead decode for ever": {
		[]string{"disaggregation/common/conn.py", "if elapsed < self.kv_mgr.bootstrap_timeout:", "if True:"},
		"lost-decode", optest.Want{Code: ops.Timeout, At: "side: prefill"},
	},
	"decode remembers every request": {
		[]string{"disaggregation/common/conn.py", "prefill_response_tracker.pop(", "prefill_response_tracker.get("},
		"leaks[ending=arrival]", mismatch("audit.remembered", ""),
	},
}

func TestTheSuiteCatchesBugsInSGLang(t *testing.T) {
	useStacks(t)
	for name, bug := range sglangBugs {
		t.Run(name, func(t *testing.T) {
			plantInStack(t, bug.changes[0], bug.changes[1], bug.changes[2])
			bug.catch(t, "--set", "adapter=sglang", "--timeout", "15s")
		})
	}
}

// sglangInstance opens a prefill instance with the options of --set.
const sglangInstance = `vars: {options: {}}
steps:
  - kv.cache: {seq_lens: [40], heads: 2, head_size: 16, tokens_per_block: 16, reserved_blocks: 1,
               layout: [plane, layer, block, token, head], separate: [plane, layer]}
    as: cache
  - connector.open: {adapter: sglang, options: $(options), role: prefill, caches: cache}
`

func TestSGLangsOwnTensorsMustHaveTheCachesLayout(t *testing.T) {
	useStacks(t)
	plantInStack(t, "srt/mem_cache/memory_pool.py", "[buf[0, :rows] for", "[buf[0, :rows].mT.contiguous().mT for")
	want := optest.Want{Code: ops.Unsupported, Line: 6, Says: "lays its cache out otherwise: its head stride"}
	optest.Catch(t, "", want, optest.File(t, sglangInstance))
}

// withInterface gives a new network an address beyond loopback, which leads nowhere, and then runs its arguments.
const withInterface = `ip link set lo up && ip link add eth7 type veth peer name eth8 &&
	ip address add 10.213.7.1/24 dev eth7 && ip link set eth7 up && ip link set eth8 up && exec "$@"`

// openInNetwork opens an instance in a new network. It gives the run's outcome, and the addresses that have listened.
func openInNetwork(t *testing.T, options string) (optest.Outcome, []string) {
	t.Helper()
	useStacks(t)
	folder := t.TempDir()
	list := "  - proc.run: {command: [sh, -c, 'ss --no-header --listening --tcp --numeric > sockets']}\n"
	file := write(t, filepath.Join(folder, "open.yaml"), sglangInstance+list)
	sockets := write(t, filepath.Join(folder, "sockets"), "")
	outcome := optest.Command(t, "unshare", "--map-root-user", "--net", "sh", "-c", withInterface, "sh",
		"runner", "run", "--trust", "--set", "options="+options, "--out", folder,
		"--json", filepath.Join(folder, "results.json"), file).Outcome()

	text, err := os.ReadFile(sockets)
	if err != nil {
		t.Fatal(err)
	}
	var addresses []string
	for _, match := range regexp.MustCompile(`(\S+):\d+ `).FindAllStringSubmatch(string(text), -1) {
		addresses = append(addresses, match[1])
	}
	slices.Sort(addresses)
	return outcome, slices.Compact(addresses)
}

func TestSGLangOverNIXLListensOnlyOnLoopback(t *testing.T) {
	o, addresses := openInNetwork(t, "{backend: nixl}")
	if !slices.Equal(addresses, []string{"127.0.0.1"}) {
		t.Errorf("the addresses %q listen:\n%s", addresses, o.Console)
	}
}

func TestSGLangOverMooncakeSkipsInANetworkWithAnotherInterface(t *testing.T) {
	o, _ := openInNetwork(t, "{backend: mooncake}")
	if len(o.Cases) != 1 || o.Cases[0].Status != "skip" {
		t.Fatalf("want a skip:\n%s", o.Console)
	}
	for _, words := range []string{"this network has eth7", "unshare --map-root-user --net", "interface: eth7"} {
		if !strings.Contains(o.Cases[0].Reason, words) {
			t.Errorf("the skip does not say %q:\n%s", words, o.Console)
		}
	}
}

func TestSGLangOverMooncakeRunsOnAnInterfaceThatTheUserNames(t *testing.T) {
	o, addresses := openInNetwork(t, "{backend: mooncake, interface: eth7}")
	if !slices.Contains(addresses, "0.0.0.0") {
		t.Errorf("want Mooncake on every address, and %q listen:\n%s", addresses, o.Console)
	}
}

func TestSGLangsInterfaceNeedsTrust(t *testing.T) {
	text := strings.Replace(sglangInstance, "$(options)", "{backend: mooncake, interface: eth7}", 1)
	optest.Refuse(t, optest.File(t, text), "listen on every address of the machine, which needs --trust")
}

func TestSGLangsAdapterRefusesBadOptions(t *testing.T) {
	useStacks(t)
	for options, says := range map[string]string{
		"{backend: mori}":                        "must be nixl or mooncake",
		"{interface: lo}":                        "only for the backend mooncake",
		"{backend: mooncake, interface: absent}": "no such interface",
		"{chunked_prefill_size: 0}":              "a positive number",
		"{decode_radix_cache: 1}":                "true or false",
	} {
		o := optest.Run(t, "", "--trust", "--set", "options="+options, optest.File(t, sglangInstance))
		if len(o.Failed()) != 1 || !strings.Contains(o.Console, says) {
			t.Errorf("%s: want a failure that says %q:\n%s", options, says, o.Console)
		}
	}
}
