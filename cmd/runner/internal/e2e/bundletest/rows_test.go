package bundletest

import (
	"os"
	"strings"

	"scenariorunner/ops"
)

type rowsArgs struct {
	Tokens ops.Size `arg:"tokens" is:"shrinkable"`
}

// rowsOp fails as a cache that differs from its model does. Its rows are misplaced, and from 10 tokens on it has
// a stray row too. The file "title" holds its title. Without that file it fails as earlier releases did.
var rowsOp = &ops.Spec[rowsArgs, ops.None]{
	Name: "test.rows",
	Run: func(_ ops.Call, a rowsArgs) (ops.None, error) {
		tokens := int64(a.Tokens)
		title, err := os.ReadFile("title")
		if err != nil {
			failure := ops.Errorf(ops.Mismatch, "%d of %[1]d fp16 elements differ", 128*tokens)
			failure.Title = "the compared data differs"
			return ops.None{}, failure
		}

		_ = os.Rename("next-title", "title") // If that file is there, the next attempt has another title.

		failure := ops.Errorf(ops.Mismatch, "%d rows are wrong", tokens)
		failure.Title = strings.TrimSpace(string(title))
		failure.Rows = &ops.RowCounts{Misplaced: tokens, Stray: min(tokens/10, 1)}
		failure.Wrong = tokens + failure.Rows.Stray
		failure.Compared = failure.Wrong
		failure.RowMap = &ops.RowMap{
			Layers: ops.MapAxis{First: 3, Count: 1, PerCell: 1},
			Tokens: ops.MapAxis{Count: tokens, PerCell: 1},
			Cells:  []string{strings.Repeat("M", int(tokens))},
		}
		return ops.None{}, failure
	},
}
