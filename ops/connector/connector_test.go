package connector_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
	"scenariorunner/scenarios"
)

func TestMain(m *testing.M) {
	optest.Main(m, cli.Program{Ops: builtin.Ops(), Suite: scenarios.Suite}, nil)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// toy writes the example adapter with some changes, each given as the old text and the new. It gives its path.
func toy(t *testing.T, oldAndNew ...string) string {
	t.Helper()
	optest.Need(t, "python")
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder) // A killed rank leaves its files behind.
	data, err := os.ReadFile("../../docs/examples/connector/files.py")
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	for i := 0; i < len(oldAndNew); i += 2 {
		if n := strings.Count(text, oldAndNew[i]); n != 1 {
			t.Fatalf("the adapter has %q %d times", oldAndNew[i], n)
		}
		text = strings.Replace(text, oldAndNew[i], oldAndNew[i+1], 1)
	}
	return write(t, filepath.Join(folder, "files.py"), text)
}

// pair starts a scenario with the caches source and target, and the instances p and d.
const pair = `vars: {adapter: %s}
procs: {prefill: {}, decode: {}}
steps:
  - kv.cache:
      <<: &model {seq_lens: [40, 9], heads: 2, head_size: 16, tokens_per_block: 16, reserved_blocks: 1,
                  layout: [layer, block, head, token, plane]}
      fill: {model: 1}
    proc: prefill
    as: source
  - {kv.cache: *model, proc: decode, as: target}
  - {connector.open: {adapter: $(adapter), role: prefill, caches: source}, as: p}
  - {connector.open: {adapter: $(adapter), role: decode, caches: target}, as: d}
`

// The lines of pair's first connector.open, and of the first step after it.
const openLine, nextLine = 11, 13

const (
	transfer = "connector.transfer: {from: p, to: d}"
	post     = "{connector.transfer: {from: p, to: d, wait: false}, as: r}"
	exact    = "compare: {actual: target, expected: {model: 1}}"
)

func scenario(t *testing.T, adapter string, steps ...string) string {
	t.Helper()
	text := fmt.Sprintf(pair, adapter)
	for _, step := range steps {
		text += "  - " + step + "\n"
	}
	return optest.File(t, text)
}

func TestRequestsEndAsTheContractSays(t *testing.T) {
	for name, steps := range map[string][]string{
		"some sequences": {
			"connector.transfer: {from: p, to: d, seqs: [1]}", "{" + exact + ", error: mismatch}",
			"connector.transfer: {from: p, to: d, seqs: [0]}", exact,
		},
		"decode has not acted on a posted request": {
			post, "{" + exact + ", error: mismatch}", "connector.step: {instance: d}", exact,
			"connector.wait: {request: r}",
		},
		"an abort": {
			post, "connector.abort: {request: r, side: decode}", "{connector.wait: {request: r}, error: canceled}",
			"{" + exact + ", error: mismatch}",
		},
		"an abort after the arrival": {
			"{" + transfer + ", as: r}", "connector.abort: {request: r, side: decode}", "connector.wait: {request: r}",
		},
		"a timeout kills nothing": {
			"proc.kill: {name: prefill, signal: stop}", post,
			"{connector.wait: {request: r}, timeout: 50ms, error: timeout}",
			"proc.kill: {name: prefill, signal: cont}", "connector.wait: {request: r}", exact,
		},
		"a request outlasts prefill": {
			post, "proc.kill: {name: prefill}", "connector.wait: {request: r}", exact,
			"{connector.transfer: {from: p, to: d}, error: peer_lost}", "connector.close: {instance: p}",
		},
		"decode is killed": {post, "proc.kill: {name: decode}", "{connector.wait: {request: r}, error: stale}"},
		"the stack reports a failure": {
			post, "connector.close: {instance: p}", "{connector.wait: {request: r}, error: peer_lost}",
		},
		"parallel items": {
			"{each: {i: [0, 1]}, parallel: true, connector.transfer: {from: p, to: d, seqs: [$(i)]}}", exact,
		},
	} {
		t.Run(name, func(t *testing.T) { optest.Pass(t, "--trust", scenario(t, toy(t), steps...)) })
	}
}

func TestRanksAdoptOneTableAndKeepTheirRows(t *testing.T) {
	adapter := toy(t, "        self.folder = ", `        tables = yield self.setup.groups[0].table
        assert all(table == tables[0] for table in tables)
        self.folder = `)
	optest.Pass(t, "--trust", optest.File(t, fmt.Sprintf(`
matrix:
  form:
    - {name: a, layout: [layer, block, head, token, plane], separate: [], padding: {}}
    - {name: b, layout: [plane, layer, block, token, head], separate: [plane], padding: {layer: 48, block: 16}}
    - {name: c, layout: [block, head, layer, token, plane], separate: [], padding: {}}
    - {name: d, layout: [head, token, layer, plane, block], separate: [], padding: {}}
procs: {rank: {count: 4}}
steps:
  - each: {fill: [{model: 1}, random, {model: 2}], rank: [0, 1, 2, 3]}
    proc: rank$(rank)
    kv.cache: {seq_lens: [70, 9], window: 30, layers: 3, heads: 4, head_size: 16, tokens_per_block: 4, pool_blocks: 40,
               layout: $(form.layout), separate: $(form.separate), padding: $(form.padding), blocks: shuffled,
               shard: {tp: 2, pp: 2, rank: $(rank)}, fill: $(fill)}
    as: caches
  - {connector.open: {adapter: %[1]s, role: prefill, caches: "caches[0]"}, as: p}
  - each: {i: [1, 2]}
    steps:
      - {connector.open: {adapter: %[1]s, role: decode, caches: "caches[i]"}, as: d}
      - connector.transfer: {from: p, to: d}
  - each: {side: $(caches), cache: $(side)}
    compare: {actual: cache, expected: {model: 1}, tail: unchanged}
`, adapter)))
}

func TestMistakesAreNeverAPass(t *testing.T) {
	for says, step := range map[string]string{
		"no step has waited for this request": post,
		"goes from prefill to decode":         "connector.transfer: {from: d, to: p}",
		"there is no sequence 2":              "connector.transfer: {from: p, to: d, seqs: [2]}",
		"the longest sequence has 40":         "connector.transfer: {from: p, to: d, cached_tokens: 41}",
	} {
		o := optest.Run(t, "", "--trust", scenario(t, toy(t), step))
		failed := o.Failed()
		if len(failed) != 1 || failed[0].Failure.Line != nextLine || !strings.Contains(o.Console, says) {
			t.Errorf("want %q at line %d:\n%s", says, nextLine, o.Console)
		}
	}
	vacuous := scenario(t, toy(t), "kv.fill: {cache: target, fill: {model: 1}}", transfer, exact)
	if o := optest.Run(t, "", "--trust", vacuous); o.Exit == 0 || !strings.Contains(o.Console, "whether or not") {
		t.Errorf("a target that has the model already:\n%s", o.Console)
	}
	silent := toy(t, "        request.arrived()\n", "")
	o := optest.Run(t, "", "--trust", scenario(t, silent, transfer))
	if !strings.Contains(o.Console, "neither an arrival") {
		t.Errorf("an adapter that reports nothing:\n%s", o.Console)
	}
}

func TestAnArrivalOnPrefillDoesNotKeepAnAbortFromIt(t *testing.T) {
	// Prefill holds its blocks until it is told of the abort.
	adapter := toy(t, "request.hand_over(self.folder)", "request.hand_over(self.folder); request.arrived(); continue",
		"        self.waiting.remove(request)\n", "")
	optest.Pass(t, "--trust", scenario(t, adapter, post, "connector.abort: {request: r, side: prefill}"))
}

const startLine = "        self.setup = setup\n"

func TestARefusalHasTheStacksWords(t *testing.T) {
	for line, adapter := range map[int]string{
		openLine: toy(t, startLine, "        raise __import__('runner_connector').Refused('too odd')\n"),
		nextLine: toy(t, "        request.arrived()", "        request.refused('too odd')"),
	} {
		file := scenario(t, adapter, transfer)
		optest.Catch(t, "", optest.Want{Code: ops.Unsupported, Line: line, Says: "too odd"}, "--trust", file)

		text := strings.ReplaceAll(fmt.Sprintf(pair, adapter), "role:", "if_refused: skip, role:")
		wantSkip(t, "too odd", "--trust", optest.File(t, text+"  - "+transfer))
	}
}

func TestAPairThatHasBeenServedIsNotSkippedAsRefused(t *testing.T) {
	adapter := toy(t, "request.failed(", "request.refused(")
	text := strings.ReplaceAll(fmt.Sprintf(pair, adapter), "role:", "if_refused: skip, role:")
	lose := "  - " + post + "\n  - connector.close: {instance: p}\n  - connector.wait: {request: r}\n"
	wantSkip(t, "No such file", "--trust", optest.File(t, text+lose))

	served := optest.File(t, text+"  - "+transfer+"\n"+lose)
	optest.Catch(t, "", optest.Want{Code: ops.Unsupported, At: "connector.wait"}, "--trust", served)
}

func wantSkip(t *testing.T, says string, args ...string) {
	t.Helper()
	o := optest.Run(t, "", args...)
	if len(o.Cases) != 1 || o.Cases[0].Status != "skip" || !strings.Contains(o.Cases[0].Reason, says) {
		t.Errorf("want a skip that says %q:\n%s", says, o.Console)
	}
}

func TestASkippedCaseLeavesItsInterpretersToTheNext(t *testing.T) {
	adapter := toy(t, "        request.arrived()", "        import os\n        request.refused(str(os.getpid()))")
	text := strings.ReplaceAll(fmt.Sprintf(pair, adapter), "role:", "if_refused: skip, role:")
	o := optest.Run(t, "", "--trust", "-j1", optest.File(t, "matrix: {n: [1, 2]}\n"+text+"  - "+transfer))
	if len(o.Cases) != 2 || o.Cases[0].Status != "skip" || o.Cases[0].Reason != o.Cases[1].Reason {
		t.Errorf("want two skips from one process:\n%s", o.Console)
	}
}

func TestAnAdapterThatDoesNotFitIsNeitherAPassNorAFinding(t *testing.T) {
	writtenFor := func(version string) string {
		adapter := toy(t, "def version", "TESTED = ['"+version+"']\ndef version",
			"self.save(request)", "self.keep(request)")
		return scenario(t, adapter, "{"+transfer+", error: [ok, unsupported]}")
	}
	wantSkip(t, "was written for 0.9, and does not fit 1.0: AttributeError", "--trust", writtenFor("0.9"))
	optest.Catch(t, "", optest.Want{Code: ops.Exception, Line: nextLine}, "--trust", writtenFor("1.0"))
}

func TestABuiltInAdapterImportsNothingFromTheScenariosFolder(t *testing.T) {
	optest.Need(t, "python")
	file := scenario(t, "vllm", transfer)
	folder := filepath.Dir(file)
	for _, name := range []string{"vllm.py", "glob.py", "runner_connector/__init__.py"} {
		write(t, filepath.Join(folder, name), "raise SystemExit('imported')")
	}
	write(t, filepath.Join(folder, "vllm-0.33.0.dist-info/METADATA"), "Name: vllm\nVersion: 0.33.0\n")
	t.Chdir(folder)
	optest.Command(t, "python3", "-m", "venv", "--without-pip", "empty").EndWith(0)
	wantSkip(t, "lacks vLLM", "--python", filepath.Join(folder, "empty/bin/python"), file)
}

func TestCheckRefusesBadChoices(t *testing.T) {
	for choice, says := range map[string]string{
		"adapter: mine.py":                                       "runs that file's code, which needs --trust",
		"adapter: vllm, options: {module: mine}":                 "loads that code, which needs --trust",
		"adapter: vllm, options: {connector: MooncakeConnector}": "listen on any interface, which needs --trust",
		"adapter: vllm, options: {extra_config: {backends: []}}": "open interfaces, which needs --trust",
		"adapter: vlm":                          `there is no adapter "vlm"`,
		"adapter: vllm, options: {conector: x}": `has no option "conector"`,
		"adapter: vllm, options: [1]":           "options must be a map",
	} {
		optest.Refuse(t, optest.File(t, "steps:\n  - connector.describe: {"+choice+"}"), says)
		optest.Refuse(t, scenario(t, "vllm", "connector.open: {role: decode, caches: target, "+choice+"}"), says)
	}
	twice := "connector.open: {adapter: vllm, role: decode, caches: [target, target]}"
	optest.Refuse(t, scenario(t, "vllm", twice), "ranks 0 and 1 are both in the process decode")
}

func TestAnOptionThatOnlyARunKnowsStillNeedsTrust(t *testing.T) {
	optest.Need(t, "python")
	o := optest.Run(t, "", optest.File(t, `steps:
  - {mem.alloc: {size: 1}, as: b}
  - connector.describe: {adapter: vllm, options: "$(b.address > 0 ? {module: 'mine'} : {})"}
`))
	if o.Exit == 0 || !strings.Contains(o.Console, "needs --trust") {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}

// Loading one wheel's libraries ahead of the other wheel's bindings would mix the two.
func TestTheAdaptersLoadTheNIXLWheelThatTorchCallsFor(t *testing.T) {
	python := setuptest.Tool(t, "python3")
	for _, c := range []struct{ torchCUDA, wheels, want string }{
		{"'12.9'", "nixl_cu12 nixl_cu13", "nixl_cu12"},
		{"'13.0'", "nixl_cu12 nixl_cu13", "nixl_cu13"},
		{"None", "nixl_cu12 nixl_cu13", "nixl_cu13"},
		{"None", "nixl_cu12", "nixl_cu12"},
	} {
		site := t.TempDir()
		write(t, site+"/torch/__init__.py", "raise SystemExit('torch was imported')")
		write(t, site+"/torch/version.py", "cuda = "+c.torchCUDA)
		for wheel := range strings.FieldsSeq(c.wheels) {
			write(t, filepath.Join(site, wheel, "__init__.py"), "")
		}
		const script = "from runner_connector import stacks; print(stacks.nixl_package())"
		command := optest.Command(t, python, "-B", "-S", "-c", script)
		command.Env = append(command.Env, "PYTHONPATH=python:"+site)
		if got := strings.TrimSpace(command.EndWith(0).Console.String()); got != c.want {
			t.Errorf("with torch for CUDA %s and %s, it takes %s, want %s", c.torchCUDA, c.wheels, got, c.want)
		}
	}
}
