package reporttest

import (
	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// WrongRows gives a failed case whose cache has a map with these lines. Each cell is one layer and one token.
func WrongRows(scenario string, lines ...string) results.Case {
	c := Case(scenario, results.Fail)
	c.Failure = &results.Failure{
		File:    c.File,
		Line:    9,
		Code:    ops.Mismatch,
		Op:      "compare",
		Title:   "mismatch: rows hold the wrong heads",
		Message: "compare: 20 of 1020 rows are wrong\n  heads 2-3 hold the rows of heads 0-1",
		Rows:    &ops.RowCounts{Right: 1000, Unwritten: 2, Misplaced: 3, Foreign: 0, Corrupt: 9, Stray: 6},
		RowMap: &ops.RowMap{
			Layers: ops.MapAxis{Count: int64(len(lines)), PerCell: 1},
			Tokens: ops.MapAxis{Count: int64(len(lines[0])), PerCell: 1},
			Cells:  lines,
		},
	}
	return c
}
