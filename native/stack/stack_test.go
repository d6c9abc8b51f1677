package stack

import (
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func TestSieveTakesOnlyTraces(t *testing.T) {
	const line = Marker + `{"Frames":[{"function":"last"}]}` + "\n"
	lookalikes := []string{"text", "\n", "\x1e", Marker[:5], Marker + "no trace\n"}
	rapid.Check(t, func(t *rapid.T) {
		var sieve Sieve
		var output, want, got string
		for _, part := range rapid.SliceOf(rapid.SampledFrom(append(lookalikes, line))).Draw(t, "parts") {
			if output += part; part != line {
				want += part
			}
		}
		for rest := output; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			got, rest = got+string(sieve.Sift([]byte(rest[:n]))), rest[n:]
		}
		if got += string(sieve.Flush()); got != want || (sieve.Trace != nil) != (want != output) {
			t.Fatalf("of %q it left %q, and took %v", output, got, sieve.Trace)
		}
	})
}

func outOfRange(list []int) int { return list[3] }

func TestGoFramesStartAtThePanic(t *testing.T) {
	defer func() {
		_ = recover()
		frames := GoFrames("earlier output\n" + string(debug.Stack()) + "\npanic: out of range\n")
		if len(frames) < 2 || !strings.HasSuffix(frames[0].Function, ".outOfRange") || !strings.HasSuffix(frames[0].File, "stack_test.go") || frames[0].Line == 0 {
			t.Errorf("the frames are %v", frames)
		}
	}()
	outOfRange(nil)
}

func TestWhere(t *testing.T) {
	frames := func(texts ...string) (list []Frame) {
		for _, text := range texts {
			library, function, _ := strings.Cut(text, " ")
			list = append(list, Frame{Library: library, Function: function, Offset: "0x1234"})
		}
		return list
	}
	for want, c := range map[string]struct {
		Trace
		output string
	}{
		"":           {},
		"in strlen":  {Trace: Trace{Frames: frames("libc.so.6 strlen", "libffi.so.8", "libffi.so.8 ffi_call", "runner call")}},
		"in memcpy":  {Trace: Trace{Frames: frames("libc-2.28.so memcpy")}},
		"in cuInit":  {Trace: Trace{Frames: frames("libpthread-2.28.so raise", "libcuda.so.580 cuInit")}},
		"in receive": {Trace: Trace{Frames: frames("[vdso]", "libstdc++.so.6.0.36", "libgcc_s.so.1", "libm.so.6", "libmine.so receive")}},
		"in liba.so, under send: assertion `n > 0`": {
			Trace{Signal: syscall.SIGABRT, Frames: frames("libc.so.6 abort", "liba.so", "liba.so fatal", "liba.so", "liba.so send")},
			"[host:412] a.c:12 Assertion `n > 0' failed: n=-3 at 0x7f00\n",
		},
	} {
		if got := c.Where(func(function string) bool { return function == "fatal" }, c.output); got != want {
			t.Errorf("%v is %q, want %q", c.Frames, got, want)
		}
	}
}
