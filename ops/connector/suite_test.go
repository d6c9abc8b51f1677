package connector_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestTheToyAdapterPassesTheSuite(t *testing.T) {
	optest.Pass(t, "--trust", "--label", "connector", "--set", "adapter="+toy(t))
}

// plantedBug is a change to some code, and the case of the suite that must catch it.
type plantedBug struct {
	// changes holds pairs of the old text and the new.
	changes []string
	id      string
	want    optest.Want
}

func (b plantedBug) catch(t *testing.T, args ...string) {
	t.Helper()
	optest.Catch(t, "", b.want, append(args, "--case", "connector/"+b.id)...)
}

func mismatch(at, says string) optest.Want {
	return optest.Want{Code: ops.Mismatch, At: at, Says: says}
}

const (
	atTarget = "actual: target"
	toyLoad  = "            for i, row in enumerate(rows):"
)

// savesLate has prefill hand a request over and release it, and read its blocks only in its next step.
var savesLate = []string{
	"                self.save(request)\n", "                self.late.append(request)\n",
	"        requests, self.waiting", `        while self.late:
            self.save(self.late.pop())
        requests, self.waiting`,
	startLine, startLine + "        self.late = []\n",
}

// writesLate has decode write to a request's blocks three steps after a statement, unless a new request comes.
func writesLate(before string) []string {
	return []string{
		before, "self.late = [request, None, None]; " + before,
		startLine, startLine + "        self.late = []\n",
		"        self.waiting.append(request)\n", "        self.waiting.append(request)\n        self.late = []\n",
		"        requests, self.waiting", `        if self.late and (late := self.late.pop()):
            next(self.heads(late))[1][0][0] ^= 1
        requests, self.waiting`,
	}
}

const (
	writeBlock0 = "self.setup.groups[0].pools[0][0] ^= 1; "
	// partOfRequest tells the files of a request apart, and is the same for the next request in those blocks.
	partOfRequest = `name.partition("-")[2]`
)

var toyBugs = map[string]plantedBug{
	"every rank takes the first heads": {
		[]string{"{layer}-{head}", "{layer}-{head if self.setup.role == 'prefill' else j}"},
		"splits[heads=8,tp=1-to-2]", mismatch(atTarget, "heads 4-7 hold the rows of heads 0-3"),
	},
	"block 0 is written": {
		[]string{"request.arrived()", "self.setup.groups[0].pools[0][0] ^= 1; request.arrived()"},
		"defaults[tp=1-to-1]", mismatch(atTarget, "block 0"),
	},
	"page 0 of a hybrid model is written": {
		[]string{"request.arrived()", "self.setup.groups[0].pools[0][:8] = bytes(8); request.arrived()"},
		"hybrid[beside=mamba,tp=1-to-1]", mismatch("rank.others", ""),
	},
	"the default settings are refused": {
		[]string{"        request.arrived()", "        request.refused('no')"},
		"defaults[tp=1-to-1]", optest.Want{Code: ops.Unsupported, At: "connector.transfer"},
	},
	"a window is a token short": {
		[]string{"count - cache.window)", "count - cache.window + 1)"},
		"windows[window=40,tp=1-to-1]", mismatch(atTarget, "token"),
	},
	"a prefix hit skips a token too many": {
		[]string{toyLoad, "            for i, row in list(enumerate(rows))[request.cached_tokens + 1:]:"},
		"prefix-hits[cached_tokens=32,tp=1-to-1]", mismatch(atTarget, "token 32"),
	},
	"the SSM's state is left out": {
		[]string{"in self.setup.states]", "in self.setup.states[:3]]"},
		"hybrid[beside=mamba,tp=1-to-2]", mismatch("rank.caches[i]", ""),
	},
	"a write lands after an abort": {
		[]string{
			".remove(request)\n", ".remove(request)\n        self.late = [request, None, None]\n",
			"        requests, self.waiting", `        if self.late and (late := self.late.pop()):
            self.load(late)
        requests, self.waiting`,
			startLine, startLine + "        self.late = []\n",
		},
		"abort-decode[warm=false,when=queued]", mismatch(atTarget, "model 1"),
	},
	"prefill reads blocks that it has released": {
		slices.Concat(savesLate, []string{
			"        for request in requests:\n", `        for request in requests:
            if request.ticket and not list(request.ticket.glob(f"{request.id}-*")):
                self.waiting.append(request)
                continue
`,
		}),
		"abort-prefill[warm=false,when=queued]", mismatch(atTarget, "model 9"),
	},
	"a lost request never ends": {
		[]string{"                self.load(request)\n",
			"                if not request.ticket.exists(): continue\n                self.load(request)\n"},
		"lost-prefill[warm=false,how=closed]", optest.Want{Code: ops.Timeout, At: "connector.wait"},
	},
	"a write lands after the arrival": {
		writesLate("request.arrived()"),
		"frozen-prefill[warm=false,tp=1-to-1]", mismatch(atTarget, "bit is flipped"),
	},
	"a write lands after a failure": {
		writesLate("return request.failed"),
		"lost-prefill[warm=false,how=closed]", mismatch(atTarget, "bit is flipped"),
	},
	"an abort writes block 0": {
		[]string{"self.waiting.remove", writeBlock0 + "self.waiting.remove"},
		"abort-decode[warm=false,when=queued]", mismatch(atTarget, "block 0"),
	},
	"a failure writes block 0": {
		[]string{"return request.failed", writeBlock0 + "return request.failed"},
		"lost-prefill[warm=false,how=closed]", mismatch(atTarget, "block 0"),
	},
	"a failure is reported as a refusal": {
		[]string{"request.failed(", "request.refused("},
		"lost-prefill[warm=false,how=closed]", optest.Want{Code: ops.Unsupported, At: "connector.wait"},
	},
	"prefill sends what it has staged for an earlier request": {
		[]string{startLine, startLine + "        self.staged = {}\n",
			`b"".join(rows)`, "self.staged.setdefault(" + partOfRequest + `, b"".join(rows))`},
		"abort-prefill[warm=false,when=queued]", mismatch(atTarget, "model 1"),
	},
	"decode reads from the first prefill that it has met": {
		[]string{startLine, startLine + "        self.first = {}\n", "(request.ticket / name)",
			"self.source(request, name)", "    def close", `    def source(self, request, name):
        own = request.ticket / name
        first = self.first.setdefault((request.tokens, ` + partOfRequest + `), own)
        return own if first.parent == own.parent else first

    def close`},
		"two-prefills[blocks=equal]", mismatch(atTarget, "model 2"),
	},
	"decode's second rank keeps its blocks": {
		[]string{"            request.released()\n",
			"            if self.setup.role == 'prefill' or self.setup.rank == 0: request.released()\n"},
		"defaults[tp=2-to-2]", optest.Want{Code: ops.Timeout, At: "connector.abort"},
	},
	"each request is remembered": {
		[]string{startLine, startLine + "        self.all = {}\n", "        self.waiting.append(request)\n",
			"        self.waiting.append(request)\n        self.all[f'id-{request.id}'] = 1.5\n"},
		"leaks[ending=arrival]", mismatch("audit.remembered", ""),
	},
	"each request leaves a file open": {
		[]string{"        request.arrived()", "        __import__('os').dup(0)\n        request.arrived()"},
		"leaks[ending=arrival]", mismatch("after.descriptors", ""),
	},
}

func TestTheSuiteCatchesBugsInTheToyAdapter(t *testing.T) {
	for name, bug := range toyBugs {
		t.Run(name, func(t *testing.T) {
			bug.catch(t, "--trust", "--timeout", "5s", "--set", "adapter="+toy(t, bug.changes...))
		})
	}
}

func TestABundleOfTheSuiteReplaysWithAnAdapterFile(t *testing.T) {
	bug := toyBugs["block 0 is written"]
	adapter := toy(t, bug.changes...)
	out := t.TempDir()
	optest.Command(t, "runner", "run", "--trust", "--out", out, "--set", "adapter="+adapter,
		"--case", "connector/"+bug.id).EndWith(1)
	bundles, err := filepath.Glob(filepath.Join(out, "*.tar.gz"))
	if err != nil || len(bundles) != 1 {
		t.Fatalf("want one bundle, got %q: %v", bundles, err)
	}

	// The bundle carries the adapter.
	if err := os.Remove(adapter); err != nil {
		t.Fatal(err)
	}
	optest.Command(t, "runner", "replay", bundles[0]).EndWith(2)
	results := filepath.Join(out, "replay.json")
	optest.Command(t, "runner", "replay", "--trust", "--json", results, bundles[0]).Outcome().Caught(t, bug.want)
}
