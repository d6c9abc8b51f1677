package shrink

import (
	"testing"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

func TestWhichFailuresAreAlike(t *testing.T) {
	differ := func(wrong, of int64) plan.Failure {
		failure := ops.Error{Code: ops.Mismatch, Title: "the data differs", Wrong: wrong, Compared: of}
		return plan.Failure{Error: failure}
	}
	rows := func(title string, counts ops.RowCounts) plan.Failure {
		wrong := counts.Unwritten + counts.Misplaced + counts.Foreign + counts.Corrupt + counts.Stray
		failure := differ(wrong, wrong+counts.Right)
		failure.Title = title
		failure.Rows = &counts
		return failure
	}
	heads := rows("wrong heads", ops.RowCounts{Right: 64, Misplaced: 64})
	headsAndStray := rows("wrong heads", ops.RowCounts{Right: 64, Misplaced: 62, Stray: 2})
	at := func(code ops.Code, op string) plan.Failure { return plan.Failure{Error: ops.Error{Code: code}, Op: op} }
	saw := func(values ...any) plan.Failure { return plan.Failure{Seen: values} }
	titled := func(title, message string) plan.Failure {
		return plan.Failure{Error: ops.Error{Title: title, Message: message}}
	}
	for _, test := range []struct {
		was, now  plan.Failure
		tolerance tolerance
		same      bool
	}{
		{differ(1, 4096), differ(4080, 4096), near, false},
		{differ(1, 4096), differ(1, 64), near, false},
		{differ(1, 4096), differ(1, 64), smaller, true},
		{differ(1, 4096), differ(64, 64), smaller, false},
		{differ(4080, 4096), differ(4077, 4096), near, true},
		{heads, rows("wrong heads", ops.RowCounts{Misplaced: 1}), smaller, true},
		{heads, rows("wrong layers", ops.RowCounts{Right: 64, Misplaced: 64}), anyCounts, false},
		{heads, headsAndStray, near, false},
		{headsAndStray, heads, smaller, false},
		{headsAndStray, heads, anyCounts, true},
		{saw(1000), saw(999), near, true},
		{saw(1000), saw(999), exact, false},
		{saw(1000), saw(1), anyCounts, true},
		{saw(9.5), saw(31.25), exact, true},
		{saw(true), saw(false), near, false},
		{titled("a hang", "at port 4001"), titled("a hang", "elsewhere"), near, true},
		{titled("SIGSEGV", "it died"), titled("SIGABRT", "it died"), anyCounts, false},
		{at(ops.Timeout, "ucx.recv"), at(ops.Timeout, "ucx.wait"), near, false},
		{at(ops.Crash, "ucx.recv"), at(ops.Crash, "ucx.wait"), near, true},
		{plan.Failure{Phase: plan.CaseEnd}, plan.Failure{}, anyCounts, false},
	} {
		if alike(&test.was, &test.now, test.tolerance) != test.same {
			t.Errorf("%+v and %+v: want %t", test.was, test.now, test.same)
		}
	}
}
