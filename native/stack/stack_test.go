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
			output += part
			if part != line {
				want += part
			}
		}
		for rest := output; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			got += string(sieve.Sift([]byte(rest[:n])))
			rest = rest[n:]
		}
		got += string(sieve.Flush())
		hadTrace := want != output
		if got != want || (sieve.Trace != nil) != hadTrace {
			t.Fatalf("of %q it left %q, and took %v", output, got, sieve.Trace)
		}
	})
}

func outOfRange(list []int) int { return list[3] }

func TestGoFramesStartAtThePanic(t *testing.T) {
	defer func() {
		_ = recover()
		frames := GoFrames("earlier output\n" + string(debug.Stack()) + "\npanic: out of range\n")
		if len(frames) < 2 {
			t.Fatalf("the frames are %v", frames)
		}
		top := frames[0]
		hasPlace := strings.HasSuffix(top.File, "stack_test.go") && top.Line != 0
		if !strings.HasSuffix(top.Function, ".outOfRange") || !hasPlace {
			t.Errorf("the frames are %v", frames)
		}
	}()
	outOfRange(nil)
}

// framesOf makes frames from texts such as "libc.so.6 strlen".
func framesOf(texts ...string) []Frame {
	var frames []Frame
	for _, text := range texts {
		library, function, _ := strings.Cut(text, " ")
		frames = append(frames, Frame{Library: library, Function: function, Offset: "0x1234"})
	}
	return frames
}

func TestWhere(t *testing.T) {
	isHelper := func(function string) bool { return function == "fatal" }
	for want, c := range map[string]struct {
		frames []Frame
		signal syscall.Signal
		output string
	}{
		"":          {},
		"in strlen": {frames: framesOf("libc.so.6 strlen", "libffi.so.8", "libffi.so.8 ffi_call", "runner call")},
		"in memcpy": {frames: framesOf("libc-2.28.so memcpy")},
		"in cuInit": {frames: framesOf("libpthread-2.28.so raise", "libcuda.so.580 cuInit")},
		"in receive": {
			frames: framesOf("[vdso]", "libstdc++.so.6.0.36", "libgcc_s.so.1", "libm.so.6", "libmine.so receive"),
		},
		"in liba.so, under send: assertion `n > 0`": {
			frames: framesOf("libc.so.6 abort", "liba.so", "liba.so fatal", "liba.so", "liba.so send"),
			signal: syscall.SIGABRT,
			output: "[host:412] a.c:12 Assertion `n > 0' failed: n=-3 at 0x7f00\n",
		},
	} {
		trace := Trace{Signal: c.signal, Frames: c.frames}
		if got := trace.Where(isHelper, c.output); got != want {
			t.Errorf("%v is %q, want %q", c.frames, got, want)
		}
	}
}
