package ucx

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

var listPlants = []plant{
	{
		bug:      "a region's buffers are in reverse",
		scenario: "ucx/lists",
		want:     mismatchAt(`actual: "there[0]"`),
		plant: func() {
			before(registerOp, func(_ ops.Call, a *registerArgs) { slices.Reverse(a.Buffer) })
		},
	},
	{
		bug:      "a piece is not split between the local buffers",
		scenario: "ucx/lists",
		want:     mismatchAt(`actual: "there[2]", expected: {values: [3, 4`),
		plant: func() {
			before(putOp, func(c ops.Call, a *putArgs) {
				overlong := *a.Local[0].Get()
				overlong.Span.Size = 8 // It runs into the guard.
				overlong.OnRelease = nil
				a.Local = []ops.Ref[*ops.Buffer]{ops.Hold(c, &overlong, ops.Lifetime{})}
			})
		},
	},
	{
		bug:      "the last row of pieces is lost",
		scenario: "ucx/lists",
		want:     mismatchAt("actual: tail"),
		plant: func() {
			before(getOp, func(_ ops.Call, a *getArgs) { a.Pieces.Value.Rows.Value.Get().(*ops.Buffer).Shape[0]-- })
		},
	},
	{
		bug:      "a region does not hold its last buffer",
		scenario: "ucx/lists",
		want:     optest.Want{Code: ops.Mismatch, At: "mem.free", Says: "busy was expected"},
		plant: func() {
			before(registerOp, func(c ops.Call, a *registerArgs) {
				last := &a.Buffer[len(a.Buffer)-1]
				*last = ops.Hold(c, &ops.Buffer{Span: last.Get().Span}, ops.Lifetime{})
			})
		},
	},
}

// listsToTry has 10 lines. The region `there` is a and b, of 8 bytes each.
const listsToTry = `procs: {other: {}}
steps:
  - {ucx.open: {}, as: m}
  - {ucx.connect: {from: m, to: m}, as: out}
  - {mem.alloc: {size: 8, fill: zero}, as: a}
  - {mem.alloc: {size: 8, fill: zero}, as: b}
  - {mem.alloc: {size: 16}, as: sent}
  - {mem.alloc: {size: 8, memory: device}, as: d}
  - {mem.alloc: {dtype: int64, shape: [1, 3]}, proc: other, as: far}
  - {ucx.register: {manager: m, buffer: [a, b]}, as: there}
`

func TestCheckRefusesBadListsAndRows(t *testing.T) {
	const put = "ucx.put: {conn: out, local: sent, remote: there, pieces: "
	rows := func(alloc string) string { return "{mem.alloc: {" + alloc + "}, as: rows}\n  - " + put + "rows}" }
	for step, says := range map[string]string{
		"ucx.register: {manager: m, buffer: []}":                "buffer is an empty list",
		"ucx.get: {conn: out, local: [], remote: there}":        "local is an empty list",
		"ucx.register: {manager: m, buffer: [a, b, a]}":         "items 0 and 2 of the list buffer share bytes",
		"ucx.get: {conn: out, local: [a, a], remote: there}":    "items 0 and 1 of the list local share bytes",
		"ucx.register: {manager: m, buffer: [a, d]}":            "item 0 lies in host and item 1 in device",
		"ucx.register: {manager: m, buffer: [a, far]}":          `"far" lives in the process other`,
		"ucx.register: {manager: m, buffer: [a, m]}":            `"m" is a manager`,
		"ucx.put: {conn: out, local: [sent, a], remote: there}": "it has 24 bytes",
		put + "far}":                               `"far" lives in the process other`,
		put + "m}":                                 `must be a route, buffer or object, but "m" is a manager`,
		rows("dtype: int32, shape: [2, 3]"):        "not int32 [2 3]",
		rows("dtype: int64, shape: [6]"):           "not int64 [6]",
		rows("dtype: int64, shape: [3, 2]"):        "not int64 [3 2]",
		rows("dtype: int64, shape: [16777217, 3]"): "more than the limit of 16777216",
	} {
		optest.Refuse(t, optest.File(t, listsToTry+"  - "+step), says)
	}
}

func TestARunRefusesWhatCheckCannotKnow(t *testing.T) {
	needUCX(t)
	optest.Pass(t, optest.File(t, listsToTry+`
  - {mem.view: {buffer: sent, offset: 0, size: 9}, as: low}
  - {mem.view: {buffer: sent, offset: 8, size: 7}, as: high}
  - {ucx.register: {manager: m, buffer: [low, high]}, error: invalid}
  - {ucx.put: {conn: out, local: [high, low], remote: there}, error: invalid}
  - {ucx.put: {conn: out, local: [a, d], remote: there}, error: invalid}
  - {ucx.put: {conn: out, local: sent, remote: there, pieces: sent}, error: invalid}
  - each:
      row: [[-1, 0, 1], [0, -1, 1], [0, 0, -1], [0, 9, 8], [1, 1, 0x7fffffffffffffff]]
    steps:
      - {mem.alloc: {dtype: int64, shape: [2, 3], fill: {values: "$(concat([0, 0, 16], row))"}}, as: rows}
      - {ucx.put: {conn: out, local: sent, remote: there, pieces: rows}, error: invalid}
  - {mem.alloc: {dtype: int64, shape: [0, 3]}, as: none}
  - ucx.put: {conn: out, local: sent, remote: there, pieces: none}
  - ucx.flush: {conn: out}
  - compare: {actual: a, expected: zero}
  - compare: {actual: b, expected: zero}
`))
}

func TestEveryLocalBufferIsBusyAndTheRowsAreNot(t *testing.T) {
	needUCX(t)
	optest.Pass(t, optest.File(t, `env: {UCX_TLS: tcp}
procs: {target: {}}
steps:
  - {ucx.open: {progress: manual}, proc: target, as: server}
  - {mem.alloc: {size: 16, fill: {ramp: 0}}, proc: target, as: there}
  - {ucx.register: {manager: server, buffer: there}, as: region}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {each: {i: [0, 1]}, mem.alloc: {size: 8}, as: here}
  - {mem.alloc: {dtype: int64, shape: [1, 3], fill: {values: [0, 0, 16]}}, as: rows}
  - {ucx.get: {conn: out, local: here, remote: region, pieces: rows, wait: false}, as: getting}
  - {each: {i: [0, 1]}, mem.free: {buffer: "here[i]"}, error: busy}
  - mem.free: {buffer: rows}
  - ucx.deregister: {region: region}
  - {ucx.wait: {request: getting}, expect: {length: 16}}
  - compare: {actual: "here[1]", expected: {ramp: 8}}
  - mem.free: {buffer: "here[1]"}
  - {ucx.put: {conn: out, local: here, remote: region}, error: stale}
`))
}

// The two sides have different boundaries, and the rows fill more than one read.
func TestManyRowsCrossManyBuffers(t *testing.T) {
	const scenario = `matrix: {way: [put, get]}
timeout: 2m
procs: {target: {}}
steps:
  - {ucx.open: {}, proc: target, as: server}
  - {mem.alloc: {size: 1601600}, proc: target, as: there}
  - {each: {i: $(reverse(0..159))}, mem.view: {buffer: there, offset: $(i * 10010), size: 10010}, as: theirs}
  - {ucx.register: {manager: server, buffer: theirs}, as: region}
  - {ucx.open: {}, as: client}
  - {ucx.connect: {from: client, to: server}, as: out}
  - {mem.alloc: {size: 1601600}, as: here}
  - {each: {i: $(0..6)}, mem.view: {buffer: here, offset: $(i * 228800), size: 228800}, as: mine}
  - {mem.alloc: {dtype: int64, shape: [200200, 3], memory: device, fill: {file: rows.bin}}, as: rows}
  - {if: way == "put", ucx.put: {conn: out, local: mine, remote: region, pieces: rows}}
  - {if: way == "get", ucx.get: {conn: out, local: mine, remote: region, pieces: rows}}
  - ucx.flush: {conn: out}
  - each: {i: $(0..159)}
    steps:
      - {mem.view: {buffer: here, offset: $(i * 10010), size: 10010}, as: part}
      - compare: {actual: "theirs[i]", expected: part}
`
	file := optest.File(t, scenario)
	var rows []int64
	for offset := int64(0); offset < 1601600; offset += 8 {
		rows = append(rows, offset, offset, 8)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, rows)
	if err := os.WriteFile(filepath.Join(filepath.Dir(file), "rows.bin"), data, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, install := range installs(t) {
		optest.Pass(t, append(install, file)...)
	}
}

func TestExportNamesTheListsThatItCannotWrite(t *testing.T) {
	const head = `steps:
  - {ucx.open: {}, as: m}
  - {ucx.connect: {from: m, to: m}, as: out}
  - {each: {i: [0, 1]}, mem.alloc: {dtype: int64, shape: [1, 3]}, as: two}
  - {ucx.register: {manager: m, buffer: ["two[0]"]}, as: region}
  - `
	for step, says := range map[string]string{
		"ucx.register: {manager: m, buffer: two}":                                 "ucx.register with several buffers",
		"ucx.put: {conn: out, local: two, remote: region, pieces: []}":            "ucx.put with several buffers",
		`ucx.get: {conn: out, local: "two[1]", remote: region, pieces: "two[0]"}`: "pieces in a buffer",
	} {
		r := optest.Command(t, "runner", "export", optest.File(t, head+step)).EndWith(2)
		if text := r.Console.String(); !strings.Contains(text, ":6:") || !strings.Contains(text, says) {
			t.Errorf("export does not say %q at line 6:\n%s", says, text)
		}
	}
}

func TestShrinkKeepsTheBuffersOfAList(t *testing.T) {
	needUCX(t)
	r := optest.Command(t, "runner", "shrink", "--device", "emulated", "--case", "ucx/lists[memory=host]",
		optest.Scenario("ucx/lists"))
	var shrunk strings.Builder
	r.Stdout = &shrunk
	r.Plant("a region's buffers are in reverse").EndWith(0)
	file := optest.File(t, shrunk.String())
	optest.Catch(t, "a region's buffers are in reverse", mismatchAt("compare"), file)
	optest.Pass(t, file)
}
