package shrinktest

import (
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// Each function's bug is "+ 1". With less room or with shorter views, its data differs without the bug too.
func TestDataOfOwnCodeKeepsTheSizesThatTheCodeCountsOn(t *testing.T) {
	const got = "\n  - {mem.alloc: {size: 128, fill: zero}, as: got}"
	const ones = "\n  - compare: {actual: got, expected: {byte: 1}}"
	for name, test := range map[string]struct{ source, steps, shows string }{
		"views that tile the expected buffer": {
			source: "void f(char *o, char *in) { for (int i = 0; i < 128; i++) o[i] = in[i ^ 64] + 1; }",
			steps: got + `
  - {mem.alloc: {size: 128}, as: pool}
  - {mem.alloc: {size: 128}, as: want}
  - each: {i: [0, 1]}
    steps:
      - {mem.view: {buffer: pool, offset: $(64 - i * 64), size: 64}, as: page}
      - {mem.view: {buffer: want, offset: $(i * 64), size: 64}, as: place}
      - mem.copy: {from: page, to: place}
  - c.call: {library: library, function: f, args: [{out: got}, {in: pool}]}
  - compare: {actual: got, expected: want}`,
		},
		"a view of the bytes that the function writes": {
			source: "void f(char *o, int n) { for (int i = 0; i < n && i < 64; i++) o[i] = n < 99 ? 1 : 1 + 1; }",
			steps: got + `
  - {mem.alloc: {size: 128, fill: zero}, as: want}
  - {mem.view: {buffer: want, size: 64}, as: head}
  - mem.fill: {buffer: head, fill: {byte: 1}}
  - c.call: {library: library, function: f, args: [got, {int32: $(got.size)}]}
  - compare: {actual: got, expected: want}`,
		},
		"a length that is spelt twice": {
			source: "void f(char *o, int n) { while (n--) o[n] = 1 + 1; }",
			steps:  got + "\n  - c.call: {library: library, function: f, args: [got, {int32: 128}]}" + ones,
		},
		"a length that the function is told": {
			source: "void f(char *o, char *in, int n) { while (n--) o[n] = in[n] + 1; }",
			steps: got + `
  - {mem.alloc: {shape: [128], dtype: uint8, fill: {byte: 1}}, as: x}
  - c.call: {library: library, function: f, args: [{out: got}, {in: x}, {int32: $(x.count)}]}` + ones,
			shows: "{size: 1,",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixed := func(text string) string { return optest.File(t, strings.Replace(text, " + 1;", ";", 1)) }
			whole := "steps:\n  - {c.load: {source: '" + test.source + "'}, as: library}" + test.steps
			optest.Pass(t, "--trust", fixed(whole))
			result := shrink(t, "", optest.File(t, whole))
			optest.Catch(t, "", optest.Want{Code: ops.Mismatch, At: "compare"}, "--trust", result.path)
			optest.Pass(t, "--trust", fixed(result.text))
			if !strings.Contains(result.text, test.shows) {
				t.Errorf("it lacks %q", test.shows)
			}
		})
	}
}

// The planted bug is in one large copy, and shorter views or pieces would leave gaps in the other buffer.
func TestViewsAndPiecesLeaveNoNewGap(t *testing.T) {
	const copied = `vars: {page: 4KiB, pages: 4}
steps:
  - {mem.alloc: {size: 16KiB, fill: {byte: 1}}, as: sent}
  - {mem.alloc: {size: 16KiB, fill: zero}, as: got}
  - {mem.alloc: {size: 16KiB, fill: zero}, as: want}
  - mem.copy: {from: sent, to: got}`
	const compared = "\n  - compare: {actual: got, expected: want}"
	const connected = `
  - {ucx.open: {}, as: client}
  - {ucx.open: {}, as: server}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {ucx.register: {manager: server, buffer: want}, as: region}`
	for name, steps := range map[string]string{
		"the size and the number of views": `
  - each: {i: {from: 0, to: $(pages - 1)}}
    steps:
      - {mem.view: {buffer: want, offset: $(i * 4096), size: 4096}, as: place}
      - mem.fill: {buffer: place, fill: {byte: 1}}`,
		"pieces": connected + `
  - ucx.put: {conn: out, local: sent, remote: region, pieces: {count: $(pages), size: $(page)}}
  - ucx.flush: {conn: out}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "pieces" {
				optest.Need(t, "ucx")
			}
			whole := optest.File(t, copied+steps+compared)
			optest.Pass(t, whole)
			result := shrink(t, "idle-copy", whole)
			optest.Catch(t, "idle-copy", optest.Want{Code: ops.Mismatch, At: "compare"}, result.path)
			optest.Pass(t, result.path)
		})
	}
}
