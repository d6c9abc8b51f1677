package mem

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/cuda"
	"scenariorunner/ops/kit/npy"
	"scenariorunner/ops/optest"
)

const suite = optest.Suite + "mem"

// corruptedDevice runs after on each span that a copy has written.
type corruptedDevice struct {
	device.Device
	after func(written device.Span)
}

func (d corruptedDevice) Copy(to, from device.Span) error {
	defer d.after(to)
	return d.Device.Copy(to, from)
}

func afterCopy(corrupt func(to device.Span)) func(*cli.Program) {
	return optest.WrapDevice(func(d device.Device) device.Device { return corruptedDevice{d, corrupt} })
}

func flip(s device.Span, offset int64) { host.Bytes(s.Slice(offset, 1))[0] ^= 1 }

func TestMain(m *testing.M) {
	optest.Main(m, cli.Program{Ops: Ops(), Backends: []*ops.Backend{cuda.Backend}}, optest.Bugs{
		"a copy that never happens": func(*cli.Program) {
			copyOp.Run = func(ops.Call, copyArgs) (ops.None, error) { return ops.None{}, nil }
		},
		"a copy of one byte too many": func(*cli.Program) {
			copyOp.Run = func(_ ops.Call, a copyArgs) (ops.None, error) {
				to, from := a.To.Get().Span, a.From.Get().Span
				return ops.None{}, host.Copy(to.Slice(0, to.Size+1), from.Slice(0, to.Size+1))
			}
		},
		"a write before the start": afterCopy(func(to device.Span) {
			if to.Memory != device.Host {
				flip(to, -1)
			}
		}),
		"a flipped bit": afterCopy(func(to device.Span) { flip(to, to.Size-1) }),
		"a view that ignores its offset": func(*cli.Program) {
			run := viewOp.Run
			viewOp.Run = func(c ops.Call, a viewArgs) (ops.BufferResult, error) {
				a.Offset = 0
				return run(c, a)
			}
		},
		"one fp8 for both": func(*cli.Program) {
			run := allocOp.Run
			allocOp.Run = func(c ops.Call, a allocArgs) (ops.BufferResult, error) {
				result, err := run(c, a)
				if result.DType == ops.FP8E4M3 {
					result.Self.Get().DType = ops.FP8E5M2
				}
				return result, err
			}
		},
		"a leak": func(*cli.Program) {
			run := allocOp.Run
			allocOp.Run = func(c ops.Call, a allocArgs) (ops.BufferResult, error) {
				result, err := run(c, a)
				result.Self.Get().OnRelease = nil
				return result, err
			}
		},
		"a compare that always passes": func(*cli.Program) {
			compareOp.Coordinate = func(ops.Coordinator, compareArgs) (ops.None, error) { return ops.None{}, nil }
		},
	})
}

func TestSuitePasses(t *testing.T) { optest.Pass(t, suite) }

func TestSuiteCatchesBugs(t *testing.T) {
	for _, test := range []struct{ bug, id, op, at, says string }{{
		bug:  "a copy that never happens",
		id:   "mem/copies[source=host,target=device]",
		op:   "compare",
		at:   "compare: {actual: got, expected: sent}",
		says: "of 70001 bytes differ; the first 10:",
	}, {
		bug:  "a copy of one byte too many",
		id:   "mem/guards[memory=host,size=4097]",
		op:   "mem.free",
		at:   "mem.free: {buffer: target}",
		says: "past the end (1 of 17 guard bytes changed, the first at offset 4097)",
	}, {
		bug:  "a write before the start",
		id:   "mem/copies[source=host,target=vmm]",
		op:   "mem.alloc",
		at:   "mem.alloc: {size: 70001, memory: $(target)}",
		says: "before the start (1 of 256 guard bytes changed, the first at offset -1)",
	}, {
		bug:  "a flipped bit",
		id:   "mem/copies[source=device,target=device]",
		op:   "compare",
		at:   "compare: {actual: got, expected: sent}",
		says: "1 of 70001 bytes differs:\n  offset 70000: 0x",
	}, {
		bug:  "a view that ignores its offset",
		id:   "mem/views[memory=host]",
		op:   "mem.view",
		at:   "expect: {dtype: int32, shape: [2], address: $(table.address + 8)}",
		says: "address",
	}, {
		bug:  "one fp8 for both",
		id:   "mem/fp8[memory=device]",
		op:   "mem.read",
		at:   "expect: {values: [1.5, 352, 384]}",
		says: "values[0] is 1,",
	}, {
		bug:  "a leak",
		id:   "mem/usage",
		op:   "assert",
		at:   "assert: after.host_used - before.host_used < size / 2",
		says: "after.host_used",
	}, {
		bug:  "a compare that always passes",
		id:   "mem/processes[here=host,there=host]",
		op:   "compare",
		at:   "compare: {actual: mine, expected: theirs}",
		says: "mismatch",
	}} {
		t.Run(test.bug, func(t *testing.T) {
			want := optest.Want{Code: ops.Mismatch, At: test.at, Says: test.says}
			o := optest.Catch(t, test.bug, want, suite, "--case", test.id)
			if op := o.Failed()[0].Failure.Op; op != test.op {
				t.Errorf("%s failed, not %s", op, test.op)
			}
		})
	}
}

func TestFailuresExplainThemselves(t *testing.T) {
	const start = `procs: {peer: {}}
steps:
  - {mem.alloc: {shape: [2, 3], dtype: fp32, fill: {values: [1, 2.5, 3, 4, 5, .nan]}}, as: a}
  - {mem.alloc: {shape: [6], dtype: fp32, fill: {values: [1, 2, 3, 4, 5, 6]}}, as: b, proc: peer}
  - {mem.alloc: {shape: [6], dtype: int32, fill: {byte: 0xff}}, as: ints}
  - {mem.alloc: {size: 24, fill: zero}, as: raw}
  - {mem.alloc: {size: 1048579}, as: big}
  - `
	for _, test := range []struct {
		step    string
		code    ops.Code
		mistake bool
		says    string
	}{
		{"compare: {actual: a, expected: b}", ops.Mismatch, false,
			"2 of 6 fp32 elements differ:\n" +
				"  index [0, 1] (offset 4): 2.5, expected 2\n" +
				"  index [1, 2] (offset 20): NaN, expected 6"},
		{"compare: {actual: a, expected: b, atol: 0.5}", ops.Mismatch, false,
			"1 of 6 fp32 elements differs by more than atol 0.5, rtol 0:"},
		{"compare: {actual: a, expected: {byte: 0xff}}", ops.Mismatch, false,
			"NaN (0x7fc00000), expected NaN (0xffffffff)"},
		{"compare: {actual: raw, expected: ints}", ops.Mismatch, false, "offset 4: 0, expected -1"},
		{"compare: {actual: a, expected: big}", ops.Mismatch, false, "actual has 24 bytes and expected has 1048579"},
		{"compare: {actual: a, expected: ints, atol: 1}", ops.Invalid, true, "a tolerance needs one dtype"},
		{"mem.fill: {buffer: a, fill: {file: test.yaml}}", ops.Invalid, true, "bytes of data, and the buffer has 24"},
		{"mem.fill: {buffer: a, fill: {file: ints.npy}}", ops.Invalid, true, `type "<i4", which are not fp32`},
		{"mem.alloc: {size: 4, fill: {file: text.npy}}", ops.Invalid, true, "not a .npy file"},
		{"mem.alloc: {size: 0x7fffffffffffffff}", ops.NoMemory, false, "with their guards"},
		{"mem.alloc: {size: 1, align: 0x4000000000000000, guard: 0}", ops.NoMemory, false, "can give only"},
	} {
		file := optest.File(t, start+test.step)
		ints := append(npy.Header(ops.Int32, []int64{6}), make([]byte, 24)...)
		write(t, filepath.Join(filepath.Dir(file), "ints.npy"), ints)
		write(t, filepath.Join(filepath.Dir(file), "text.npy"), []byte("1, 2"))
		o := optest.Run(t, "", file)
		if len(o.Failed()) != 1 {
			t.Errorf("%s did not fail when run:\n%s", test.step, o.Console)
			continue
		}
		f := o.Failed()[0].Failure
		if f.Line != 8 || f.Code != test.code || f.Mistake != test.mistake || !strings.Contains(f.Message, test.says) {
			t.Errorf("%s: got %+v, want %s and %q", test.step, f, test.code, test.says)
		}
	}
}

func TestErrorsAreFoundBeforeTheRun(t *testing.T) {
	for step, says := range map[string]string{
		"compare: {actual: a, expected: random}":         "no bytes in particular",
		"compare: {actual: a, expected: none}":           "no bytes in particular",
		"mem.alloc: {size: 8, align: 48}":                "power of two",
		"mem.view: {buffer: a, align: 3}":                "power of two",
		"mem.alloc: {size: 2, fill: {values: [1, 256]}}": "values[1]: 256 is not a value of uint8",
		"mem.alloc: {size: 2, fill: {byte: 256}}":        "255",
		"mem.alloc: {size: 2, fill: {byte: 1, seed: 1}}": "seed",
		"mem.alloc: {shape: [2]}":                        "dtype",
	} {
		optest.Refuse(t, optest.File(t, "steps:\n  - {mem.alloc: {size: 8}, as: a}\n  - "+step), "test.yaml:3:", says)
	}
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestSavedFiles(t *testing.T) {
	o := optest.Pass(t, optest.File(t, `procs: {peer: {}}
steps:
  - {mem.alloc: {size: 9MiB, memory: device, fill: {seed: 1}}, as: big, proc: peer}
  - mem.save: {buffer: big, file: raw/big.bin}
  - {mem.alloc: {size: 0}, as: empty}
  - mem.save: {buffer: empty, file: empty.bin}
  - {mem.alloc: {shape: [2, 3], dtype: fp32, fill: {values: [0.5, -1, 2, 0, 8.25, -16]}}, as: weights}
  - mem.save: {buffer: weights, file: weights.npy}
  - mem.free: {buffer: weights}
  - {mem.save: {buffer: weights, file: stale.bin}, error: stale}
`))
	byNumPy, err := os.ReadFile(suite + "/data/weights.npy")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]byte{
		"raw/big.bin": randomBytes(9 << 20),
		"empty.bin":   nil,
		"weights.npy": byNumPy,
	} {
		if got, err := os.ReadFile(filepath.Join(o.Out, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s has %d bytes that are not the %d wanted: %v", name, len(got), len(want), err)
		}
	}
	if _, err := os.Stat(filepath.Join(o.Out, "stale.bin")); err == nil {
		t.Error("a stale buffer left a file")
	}
}

func TestHostMemoryNeedsNoDevice(t *testing.T) {
	o := optest.Pass(t, optest.File(t, `matrix: {memory: [host, pinned]}
steps:
  - {mem.alloc: {size: 8, memory: $(memory), fill: zero}, as: a}
  - mem.info: {buffer: a}
  - compare: {actual: a, expected: zero}
`))
	if o.Cases[0].Emulated || !o.Cases[1].Emulated {
		t.Errorf("got %+v", o.Cases)
	}
}
