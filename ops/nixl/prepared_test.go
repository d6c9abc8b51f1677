package nixl

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// allPrepared is planted as a bug is, and gives every write, read and bench `prepared: true`.
const allPrepared = "every transfer is prepared"

func prepareEveryTransfer() {
	before(&writeOp.Run, func(_ ops.Call, a *writeArgs) { a.Prepared = true })
	before(&readOp.Run, func(_ ops.Call, a *readArgs) { a.Prepared = true })
	before(&warmPart.Run, func(_ ops.Call, r *benchRun) { r.Prepared = true })
	before(&timePart.Run, func(_ ops.Call, r *benchRun) { r.Prepared = true })
}

// calls counts the successful calls of NIXL's C API in a run.
type calls struct{ plainRequests, preparedRequests, lists, invalidations int }

// prefixBeside makes an install prefix with links to all of the real NIXL's files but its C API.
// It gives the prefix, the place for a C API in it, and the real C API.
func prefixBeside(t *testing.T) (prefix, api, realAPI string) {
	t.Helper()
	realAPI = installRecord(t).Text("nixl_path")
	prefix = t.TempDir()
	api = filepath.Join(prefix, "lib", filepath.Base(realAPI))
	must(t, os.Mkdir(filepath.Dir(api), 0o777))
	files, err := os.ReadDir(filepath.Dir(realAPI))
	must(t, err)
	for _, file := range files {
		if name := file.Name(); name != filepath.Base(api) {
			must(t, os.Symlink(filepath.Join(filepath.Dir(realAPI), name), filepath.Join(filepath.Dir(api), name)))
		}
	}
	// A wheel finds its UCX in a folder beside that of its libraries.
	bundles, err := filepath.Glob(filepath.Join(filepath.Dir(realAPI), "../nixl*.libs"))
	must(t, err)
	for _, bundle := range bundles {
		must(t, os.Symlink(bundle, filepath.Join(prefix, filepath.Base(bundle))))
	}
	return prefix, api, realAPI
}

// countCalls runs with testdata/spy.c in front of NIXL. The run must pass, and free every list and request.
func countCalls(t *testing.T, bug string, args ...string) calls {
	t.Helper()
	prefix, api, realAPI := prefixBeside(t)
	log := filepath.Join(prefix, "calls")
	compile := exec.Command(setuptest.Tool(t, "cc"), "-shared", "-fPIC", fmt.Sprintf("-DLOG=%q", log), "-o", api,
		"testdata/spy.c", "-Wl,--no-as-needed", realAPI, "-Wl,-rpath,"+filepath.Dir(realAPI))
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	if o := optest.Run(t, bug, append([]string{"--fail-on-skip", "--nixl", prefix}, args...)...); o.Exit != 0 {
		t.Fatalf("exit status %d:\n%s", o.Exit, o.Console)
	}

	text, err := os.ReadFile(log)
	must(t, err)
	count := func(function string) int { return bytes.Count(text, []byte(function+"\n")) }
	made := calls{
		plainRequests:    count("create_xfer_req"),
		preparedRequests: count("make_xfer_req"),
		lists:            count("prep_xfer_dlist"),
		invalidations:    count("invalidate_remote_md"),
	}
	if freed := count("release_xfer_dlist_handle"); freed != made.lists {
		t.Errorf("%d lists were prepared, and %d freed", made.lists, freed)
	}
	if freed := count("destroy_xfer_req"); freed != made.plainRequests+made.preparedRequests {
		t.Errorf("of %+v, %d requests were freed", made, freed)
	}
	return made
}

func TestPreparedChoosesTheCalls(t *testing.T) {
	const ends = "{peer: out, local: local, remote: remote"
	for step, want := range map[string]calls{
		"nixl.write: " + ends + "}":                             {plainRequests: 1},
		"nixl.write: " + ends + ", prepared: true}":             {preparedRequests: 1, lists: 2},
		"nixl.read: " + ends + ", prepared: true, wait: false}": {preparedRequests: 1, lists: 2},
	} {
		if got := countCalls(t, "", linked(t, "", "\n  - "+step)); got != want {
			t.Errorf("%s made %+v, want %+v", step, got, want)
		}
	}
}

// Each transfer takes two requests. The warm-up and the timed rounds each prepare both sides of both.
func TestABenchPreparesItsListsOutsideItsRounds(t *testing.T) {
	got := countCalls(t, "", linked(t, "", `
  - nixl.bench:
      {peer: out, local: local, remote: remote, test: read, prepared: true, iterations: 20,
       pieces: {count: 131072, size: 64}}
  - compare: {actual: sent, expected: zero}`))
	if got.lists != 8 || got.preparedRequests < 40 || got.plainRequests != 0 {
		t.Errorf("the bench made %+v", got)
	}
}

// expiredWarmUp is planted as a bug is. A bench's warm-up posts one transfer, and ends without waiting for it.
const expiredWarmUp = "a warm-up has no time"

func expireWarmUp() {
	warmPart.Run = func(c ops.Call, run benchRun) (warmUpResult, error) {
		order, err := run.order(c)
		if err != nil {
			return warmUpResult{}, err
		}
		defer order.releaseLists()
		posted, err := order.post()
		if err != nil {
			return warmUpResult{}, err
		}
		posted.MarkSeen()
		posted.occupyRegions(c)
		return warmUpResult{}, ops.Errorf(ops.Timeout, "the transfer may still be pending")
	}
}

// The bench frees its lists while the first of its two requests is pending.
func TestATransferOutlastsTheListsOfItsBench(t *testing.T) {
	countCalls(t, expiredWarmUp, linked(t, "UCX_TLS: ^sm", `
  - nixl.bench:
      {peer: out, local: local, remote: remote, test: write, prepared: true, pieces: {count: 131072, size: 64}}
    error: timeout
  - repeat: {until: ending.error == "ok", steps: [{nixl.deregister: {region: local}, error: [ok, busy], as: ending}]}
  - compare: {actual: got, expected: sent}`))
}

func TestRefusedTransfersFreeTheirLists(t *testing.T) {
	countCalls(t, "", linked(t, "", `
  - {mem.alloc: {size: 8MiB, fill: zero}, proc: peer, as: late}
  - {nixl.register: {agent: there, buffer: late}, as: unknown}
  - {nixl.register: {agent: there, buffer: got}, as: twin}
  - each: {region: [$(unknown), $(twin)]}
    steps:
      - {nixl.write: {peer: out, local: local, remote: region, prepared: true}, error: invalid}
      - {nixl.bench: {peer: out, local: local, remote: region, prepared: true, test: write}, error: invalid}
  - compare: {actual: late, expected: zero}
  - compare: {actual: got, expected: zero}`))
}

func TestTheSuitePassesWithPreparedLists(t *testing.T) {
	got := countCalls(t, allPrepared, "--strict", "--label", "nixl && !bench")
	if got.preparedRequests == 0 || got.plainRequests != 0 {
		t.Errorf("the suite made %+v", got)
	}
}

func TestANIXLWithoutPreparedListsStopsTheRun(t *testing.T) {
	prefix, api, realAPI := prefixBeside(t)
	library, err := os.ReadFile(realAPI)
	must(t, err)
	const function = "nixl_capi_prep_xfer_dlist"
	write(t, api, strings.ReplaceAll(string(library), function, strings.ToUpper(function)))
	o := optest.Run(t, "", "--nixl", prefix, optest.File(t, opens))
	if o.Exit != 3 || !strings.Contains(o.Console, "has no symbol "+function+" (NIXL 0.10.1 or later is needed)") {
		t.Errorf("exit status %d:\n%s", o.Exit, o.Console)
	}
}
