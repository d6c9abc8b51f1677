package describe

import (
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

func TestOnlySizesAreSpeltAsSizes(t *testing.T) {
	run := reporttest.Run(
		reporttest.Case("a", results.Pass, "size=8", "batch_size=1048576", "n=2097152", "rounds=1024", "block_size=16"))
	run.Trend = &results.Trend{Cases: []results.TrendCase{{ID: "gone[offset=4096]"}}}
	sizes := SizesOf(run)
	for id, want := range map[string]string{
		"a[size=65536,n=1024] (round 2)":    "a[size=64KiB,n=1KiB] (round 2)",
		"a[size=1536,n=1099511627776]":      "a[size=1536,n=1TiB]",
		"a[size=1125899906842624]":          "a[size=1024TiB]",
		"a[batch_size=1024,rounds=1024]":    "a[batch_size=1024,rounds=1024]",
		"a[block_size=1024]":                "a[block_size=1024]",
		"a[size=0,n=01024,offset=1024.5]":   "a[size=0,n=01024,offset=1024.5]",
		"gone[offset=4096], with size=4096": "gone[offset=4KiB], with size=4096",
	} {
		if got := sizes.InIDs(id); got != want {
			t.Errorf("%s is spelt %s, want %s", id, got, want)
		}
	}
}
