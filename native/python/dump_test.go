package python

import (
	"fmt"
	"testing"
)

// A busy main thread, seen twice. It has left tick, and never leaves spin.
const twoDumps = `Thread 0x00007f01 [Thread-1 (idle)] (most recent call first):
  File "/a/gr\xf6\xdfe \u6587.py", line ??? in idle

Current thread 0x00007f02 (most recent call first):
  File "a.yaml", line 3 in tick
  File "a.yaml", line 6 in spin
  File "a.yaml", line 9 in outer
  File "<runner>/calls.py", line 20 in call
  File "<string>", line 34 in <module>
Thread 0x00007f01 (most recent call first):
  File "/a/gr\xf6\xdfe \u6587.py", line 2 in idle

Current thread 0x00007f02 (most recent call first):
  File "a.yaml", line 3 in tick
  File "a.yaml", line 7 in spin
  File "a.yaml", line 9 in outer
`

func TestAHangIsBlamedOnTheCallThatIsNeverLeft(t *testing.T) {
	death := new(Death).withDumps(parseDumps(twoDumps))
	const threads = "[[tick (python, a.yaml:3) spin (python, a.yaml:7) outer (python, a.yaml:9)] " +
		"[idle (python thread 2, größe 文.py:2)]]"
	if got := fmt.Sprint(death.Threads); got != threads {
		t.Errorf("the threads are %s", got)
	}
	if got := fmt.Sprint(death.Stuck); got != "[spin (python, a.yaml:7) outer (python, a.yaml:9)]" {
		t.Errorf("it is stuck in %s", got)
	}
}

// A crash may cut a dump short anywhere.
func TestAnyPartOfADumpCanBeRead(t *testing.T) {
	for end := range len(twoDumps) {
		for _, part := range []string{twoDumps[:end], twoDumps[end:]} {
			death := new(Death).withDumps(parseDumps(part))
			if len(death.Stuck) > 0 && len(death.Stuck) > len(death.Threads[0]) {
				t.Errorf("%q is stuck in calls that it is not in", part)
			}
		}
	}
}
