package shrink

import (
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

func TestWhichFailuresAreTheSame(t *testing.T) {
	const tail = "1 of 4096 bytes differs:\n  offset 4095: 0x00, expected 0x01"
	for _, test := range []struct {
		code     ops.Code
		was, now string
		latitude latitude
		same     bool
	}{
		{ops.Mismatch, tail, "1 of 4096 bytes differs:\n  offset 4095: 0x17, expected 0xfe", near, true},
		{ops.Mismatch, tail, "4080 of 4096 bytes differ; the first 10:\n  offset 0", near, false},
		{ops.Mismatch, tail, "1 of 64 bytes differs:\n  offset 63", near, false},
		{ops.Mismatch, tail, "1 of 64 bytes differs:\n  offset 63", smaller, true},
		{ops.Mismatch, tail, "64 of 64 bytes differ; the first 10:\n  offset 0", smaller, false},
		{ops.Mismatch, tail, "the sizes differ: actual has 1 bytes and expected has 4096", smaller, false},
		{ops.Mismatch, "4080 of 4096 bytes differ; the first 10:", "4077 of 4096 bytes differ; the first 10:", near, true},
		{ops.Mismatch, "4080 of 4096 bytes differ; the first 10:", "1 of 1 bytes differs:", smaller, true},
		{ops.Mismatch, "a.size == 9 is false: a.size = 1000", "a.size == 9 is false: a.size = 999", exact, false},
		{ops.Mismatch, "a.elapsed_us < 1 is false: a.elapsed_us = 9.5", "a.elapsed_us < 1 is false: a.elapsed_us = 31.25", exact, true},
		{ops.Timeout, "waiting on connection 3 (127.0.0.1:4001); 0x74 is here; also pending: a send", "waiting on connection 1 (127.0.0.1:39999); 0x74 is here", near, true},
		{ops.Timeout, "waiting for tag 0x75; 0x74 is here", "waiting for tag 0x75; no unmatched message is here", near, false},
		{ops.Crash, "the process peer died of SIGSEGV", "the process main died of SIGSEGV", near, true},
		{ops.Crash, "the process main died of SIGSEGV", "the process main died of SIGABRT", near, false},
	} {
		was, now := symptomOf(1, &results.Failure{Code: test.code, Message: test.was}), symptomOf(1, &results.Failure{Code: test.code, Message: test.now})
		if was.recurs(now, test.latitude) != test.same {
			t.Errorf("%q and %q: want %t, with %+v and %+v", test.was, test.now, test.same, was, now)
		}
		if now.step++; was.recurs(now, anyCounts) {
			t.Errorf("%q is the same at another step", test.was)
		}
	}
}
