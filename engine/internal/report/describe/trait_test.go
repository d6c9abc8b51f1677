package describe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// gathered takes cells such as "size=8,tls=tcp".
func gathered(failing, passing []string) *Scenario {
	var s Scenario
	for status, cells := range map[results.Status][]string{results.Fail: failing, results.Pass: passing} {
		for _, cell := range cells {
			c := reporttest.Case("a", status, strings.Split(cell, ",")...)
			s.Add(&c)
		}
	}
	return &s
}

func TestShared(t *testing.T) {
	for _, test := range []struct{ failing, passing, want string }{
		{"n=8,t=tcp n=16,t=tcp", "n=4,t=tcp n=4,t=shm n=8,t=shm n=16,t=shm", "all have n ≥ 8 and t=tcp"},
		{"n=-1 n=0.5", "n=10 n=9", "all have n ≤ 0.5"},
		{"n=2 n=3", "n=1 n=4", "all have 2 ≤ n ≤ 3"},
		{"n=1 n=3", "n=2 n=4", "all have n in {1, 3}"},
		{"n=a n=b n=c", "n=d", "all have n ≠ d"},
		{"n=a n=b n=c n=d n=e", "n=f n=g", "all have n not in {f, g}"},
		{"n=9007199254740993 n=9007199254740994", "n=9007199254740992", "all have n ≥ 9007199254740993"},
		{"v=1.9 v=1.10", "v=1.11 v=1.0", "all have v in {1.9, 1.10}"},
		{"a=1,b=2 a=2,b=4", "a=3,b=6", "all have a ≤ 2"},
		{"n=1,t=tcp n=2,t=tcp", "n=1,t=shm n=2,t=shm n=1,t=tcp", "all have t=tcp, but so had 1 that passed"},
		{"a=1,b=1 a=2,b=2", "a=1,b=2 a=2,b=1", ""},
		{"n=1 n=2", "", ""},
		{"n=1", "n=2", ""},
	} {
		if got := gathered(strings.Fields(test.failing), strings.Fields(test.passing)).Shared(); got != test.want {
			t.Errorf("%s against %s: got %q, want %q", test.failing, test.passing, got, test.want)
		}
	}
}

func TestAMachineCanBeWhatFailuresShare(t *testing.T) {
	var s Scenario
	for i, status := range []results.Status{results.Pass, results.Fail, results.Pass, results.Fail} {
		c := reporttest.Case("a", status, "n="+strconv.Itoa(i/2))
		c.Machine = 1 + i%2
		s.Add(&c)
	}
	if got := s.Shared(); got != "all have (machine)=2" {
		t.Errorf("got %q", got)
	}
}

// meets reads a claim as a person would, for axes a, b and c whose values are digits.
func meets(t *rapid.T, cell, claim string) bool {
	for condition := range strings.SplitSeq(claim, " and ") {
		// A condition becomes the words AXIS OPERATOR VALUE…, and the start of a range goes into low.
		tidy := strings.NewReplacer("=", " = ", "not in", "≠", "{", "", "}", "", ",", "")
		words := strings.Fields(tidy.Replace(condition))
		low := "0"
		if len(words) == 5 && words[3] == "≤" {
			low = words[0]
			words = words[2:]
		}
		axis := words[0]
		operands := words[2:]
		value := string(cell[strings.Index(cell, axis)+len("a=")])

		var holds bool
		switch operator := words[1]; operator {
		case "=":
			holds = value == operands[0]
		case "≥":
			holds = value >= operands[0]
		case "≤":
			holds = low <= value && value <= operands[0]
		case "in":
			holds = slices.Contains(operands, value)
		case "≠":
			holds = !slices.Contains(operands, value)
		default:
			t.Fatalf("cannot read %q", condition)
		}
		if !holds {
			return false
		}
	}
	return true
}

func TestWhatIsSharedIsTrue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.Custom(func(t *rapid.T) string {
			a := rapid.IntRange(0, 9).Draw(t, "a")
			b := rapid.IntRange(0, 3).Draw(t, "b")
			c := rapid.IntRange(0, 1).Draw(t, "c")
			return fmt.Sprintf("a=%d,b=%d,c=%d", a, b, c)
		})
		failing := rapid.SliceOfN(cell, 2, 8).Draw(t, "failing")
		passing := rapid.SliceOfN(cell, 1, 12).Draw(t, "passing")
		text := gathered(failing, passing).Shared()
		if text == "" {
			return
		}
		claim, admission, _ := strings.Cut(strings.TrimPrefix(text, "all have "), ", but so had ")
		admitted, _ := strconv.Atoi(strings.TrimSuffix(admission, " that passed"))
		count := func(cells []string) int {
			return len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return !meets(t, cell, claim) }))
		}
		if count(failing) != len(failing) || count(passing) != admitted || admitted == len(passing) {
			t.Fatalf("%q fits %d failing and %d passing cells", text, count(failing), count(passing))
		}
	})
}
