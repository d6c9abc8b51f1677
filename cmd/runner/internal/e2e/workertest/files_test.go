package workertest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"scenariorunner/ops"
)

type fileArgs struct {
	File ops.InputFile `arg:"file" help:"A file."`
	Fill ops.Fill      `arg:"fill" help:"Another."`
}

type fileResult struct {
	Text string `result:"text" help:"The Data of both."`
}

var fileOp = &ops.Spec[fileArgs, fileResult]{
	Name: "test.file", Help: "Takes files whole, as the ops of other programs do.",
	Run: func(_ ops.Call, args fileArgs) (fileResult, error) {
		opened, err := io.ReadAll(args.File.Open())
		fillData := args.Fill.Recipe.Value.File.Value.Data
		return fileResult{Text: fmt.Sprintf("%s %s %s %s", args.File.Name, args.File.Data, opened, fillData)}, err
	},
}

func TestAnOpThatDoesNotStreamGetsData(t *testing.T) {
	t.Parallel()
	r := newRun(t, `steps:
  - mem.alloc: {size: 3, fill: {file: a}}
  - {test.file: {file: a, fill: {file: b}}, expect: {text: a one one two}}
`)
	r.write("a", "one")
	r.write("b", "two")
	r.endWith(0)
}

func TestAFileIsReadAsItIsNow(t *testing.T) {
	t.Parallel()
	r := newRun(t, `steps:
  - {mem.alloc: {size: 3, fill: {file: data}}, as: old}
  - {mem.alloc: {size: 3, fill: {byte: 120}}, as: new}
  - mem.save: {buffer: new, file: data}
  - compare: {actual: new, expected: {file: data}}
  - {test.file: {file: data, fill: zero}, expect: {text: "data xxx xxx "}}
  - compare: {actual: old, expected: {file: data}}
`, "--out", ".")
	r.write("data", "old")
	if f := r.endWith(1).Outcome().Cases[0].Failure; f.Code != ops.Mismatch || f.Line != 7 {
		t.Errorf("got %+v", f)
	}
}

// peak is the most memory that the runner, or any process that it waited for, had resident.
func (r *runner) peak() int64 { return r.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10 }

func TestALargeFileIsStreamed(t *testing.T) {
	t.Parallel()
	const size = 128 << 20
	r := newRun(t, `procs: {peer: {}}
vars: {shape: &shape {batch: 1, seq_len: 0x40000, heads: 1, head_size: 256, dtype: uint8}}
steps:
  - repeat:
      times: 1
      steps:
        - {mem.alloc: {shape: [0x2000000], dtype: int32, memory: device, fill: {seed: 1}}, as: a}
        - mem.save: {buffer: a, file: a.npy}
  - repeat:
      times: 1
      steps:
        - {kv.cache: {<<: *shape, secondary: 0.25, fill: {file: a.npy}}, as: k}
        - compare: {actual: k.pool, expected: {seed: 1}}
        - {compare: {actual: k.secondary_pool, expected: {seed: 1}}, error: mismatch}
  - {mem.alloc: {size: 128MiB, fill: {file: a.npy}}, proc: peer, as: b}
  - compare: {actual: b, expected: {seed: 1}}
  - compare: {actual: b, expected: {file: a.npy}}
  - {mem.view: {buffer: b, offset: 0x7ffffff}, as: last}
  - mem.fill: {buffer: last, fill: zero}
  - compare: {actual: b, expected: {file: a.npy}}
`, "--out", ".", "--launch", "peer=env", "--timeout", "2m")
	r.write("a.npy", "")
	// check waits for a run or a replay, and gives its bundle.
	check := func(r *runner) string {
		const difference = "1 of 33554432 int32 elements differs:\n  offset 134217724"
		c := r.endWith(1).Outcome().Cases[0]
		failsAtTheEnd := c.Failure.Line == 20 && strings.Contains(c.Failure.Message, difference)
		if !failsAtTheEnd || r.peak() > size+100<<20 {
			t.Fatalf("with a peak of %d MiB:\n%s", r.peak()>>20, &r.Console)
		}
		return c.Bundle
	}
	bundle := r.path(check(r))
	replay := newRunner(t, "", "replay", "--json", "results.json")
	replay.Args[len(replay.Args)-1] = bundle // It takes the place of test.yaml.
	check(replay)
}

func TestAFailedSaveLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	r := newRun(t, `matrix: {name: [old, new]}
steps:
  - {mem.alloc: {size: 9MiB}, as: a}
  - mem.save: {buffer: a, file: saved/$(name)}
`, "--out", ".")
	must(t, os.Mkdir(r.path("saved"), 0o777))
	r.write("saved/old", "old")
	// A limit on the size of files ends a write as a full disk does.
	shell, err := exec.LookPath("sh")
	must(t, err)
	r.Path = shell
	r.Args = append([]string{"sh", "-c", `ulimit -f 4096 && exec "$@"`, "sh"}, r.Args...)
	for _, c := range r.endWith(1).Outcome().Cases {
		want := "saved/" + c.Axes[0].Value + ": file too large"
		if f := c.Failure; f == nil || f.Line != 4 || !strings.Contains(f.Message, want) {
			t.Errorf("got %+v", f)
		}
	}
	files, _ := os.ReadDir(r.path("saved"))
	if text := r.read("saved/old"); len(files) != 1 || text != "old" {
		t.Errorf("the folder holds %v, and the old file has %d bytes", files, len(text))
	}
}

func TestALinkLeadsOutOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		link, target string
		flags        []string
		written      int
	}{
		{"runner-out", "", nil, 0},
		{"runner-out", "", []string{"--out", "runner-out"}, 2},
		{"runner-out/sub", "", nil, 0},
		{"runner-out/sub/a", "a", []string{"--out", "runner-out"}, 0},
		{"runner-out/sub/a", "a", []string{"--trust"}, 1},
	} {
		r := newRun(t, `steps:
  - {mem.alloc: {size: 1}, as: a}
  - mem.save: {buffer: a, file: sub/a}
  - assert: false
`, test.flags...)
		outside := t.TempDir()
		link := r.path(test.link)
		must(t, os.MkdirAll(filepath.Dir(link), 0o777))
		must(t, os.Symlink(filepath.Join(outside, test.target), link))

		f := r.endWith(1).Outcome().Cases[0].Failure
		refused := f.Line == 3 && strings.Contains(f.Message, "link")
		files, _ := os.ReadDir(outside)
		if len(files) != test.written || test.written == 0 && !refused {
			t.Errorf("%+v wrote %v:\n%s", test, files, &r.Console)
		}
	}
}

func TestUsageIsEmulatedOnlyIfTheDeviceCounts(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]bool{
		"[{mem.usage: , as: u}, assert: u.host_used > 0]":            false,
		"[{mem.usage: , as: u}, assert: u.device_free > 0]":          true,
		`[{mem.usage: , as: u}, assert: 'u["device_free"] > 0']`:     true,
		"[{mem.usage: , expect: {device_free: 0}, error: mismatch}]": true,
		"[mem.alloc: {size: 1, memory: device}, mem.usage: ]":        true,
	} {
		if c := newRun(t, "steps: "+steps).endWith(0).Outcome().Cases[0]; c.Emulated != want {
			t.Errorf("%s: emulated is %t", steps, c.Emulated)
		}
	}
}
