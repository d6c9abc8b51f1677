package proc

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestEachReadyWaitsForALaterLine(t *testing.T) {
	const script = `trap "echo; echo step 4; exit 5" TERM; echo up step 0; echo step 1 step 9; echo step 2; ` +
		`until [ -e go ]; do sleep 0.01; done; printf "step 3"; while :; do sleep 0.01; done`
	const next = `{proc.wait: {program: p, ready: 'step (\d)'}, `
	optest.Pass(t, "--trust", "--strict", optest.File(t, serving("1m", script,
		next+"expect: {match: ['1']}}",
		next+"expect: {match: ['2']}}",
		next+"timeout: 100ms, error: timeout}",
		"proc.run: {command: [touch, go]}",
		next+"expect: {match: ['3']}}",
		sendTerm,
		`{proc.wait: {program: p, ready: 'step (\d)', exit: 5}, expect: {match: ['4'], exit: 5}}`,
	)))
}

func TestALineThatDoesNotComeFailsTheWait(t *testing.T) {
	const flood = "echo up; echo up; head -c 3000000 /dev/zero | tr -c x .; echo"
	for script, want := range map[string]optest.Want{
		idles:                    {Code: ops.Timeout, Says: "has printed after the line that the last ready matched"},
		"echo up":                {Code: ops.Mismatch, Says: "ended, and ready matches nothing that it printed after"},
		"echo up; exit 3":        {Code: ops.Mismatch, Says: "status 3, expected 0, before it was ready"},
		"echo up; kill -SEGV $$": {Code: ops.Crash, Says: "SIGSEGV, before it was ready"},
		flood:                    {Code: ops.Mismatch, Says: "in the last 1 MiB before it"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			before, limit := "sleep: 0s", "1m"
			if script == flood {
				before = waitEnd
			}
			if want.Code == ops.Timeout {
				limit = "300ms"
			}
			want.Line = 6
			step := "{proc.wait: {program: p, ready: up}, timeout: " + limit + "}"
			optest.Catch(t, "", want, "--trust", optest.File(t, serving("1m", script, before, step)))
		})
	}
}

func TestSearchesFindEachLineOnceHoweverTheOutputIsCut(t *testing.T) {
	pattern := regexp.MustCompile(`(?m)<(\d+)>`)
	rapid.Check(t, func(t *rapid.T) {
		// A line's second mark must not count, since an earlier search has matched the line.
		var printed []byte
		var want []string
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"", "\xff\xfe", "@", "é @ <0>"}))
		for i, line := range lines.Draw(t, "lines") {
			if strings.Contains(line, "@") {
				want = append(want, strconv.Itoa(i))
			}
			printed = append(printed, strings.Replace(line, "@", "<"+strconv.Itoa(i)+">", 1)...)
			printed = append(printed, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")...)
		}

		var o output
		var searches []*search
		for len(printed) > 0 {
			chunk := printed[:rapid.IntRange(1, min(12, len(printed))).Draw(t, "chunk")]
			printed = printed[len(chunk):]
			o.kept.Add(chunk)
			o.searchFresh(chunk)
			if o.search == nil && rapid.Bool().Draw(t, "a step begins") {
				searches = append(searches, o.searchLater(pattern))
			}
			if rapid.Bool().Draw(t, "the program pauses") {
				o.matchUnfinished(0)
			}
		}
		for o.search == nil {
			searches = append(searches, o.searchLater(pattern))
		}

		var got []string
		for _, s := range searches {
			got = append(got, s.groups...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("the searches found the lines %q; want %q", got, want)
		}
	})
}
