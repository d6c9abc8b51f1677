package results_test

import (
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"scenariorunner/engine/internal/command/shard"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
)

// split deals the cases of a run to shards, as --shard does.
func split(whole *results.Run, count int) []*results.Run {
	var parts []*results.Run
	for index := 1; index <= count; index++ {
		part := reporttest.Run()
		part.Shards = []results.Shard{{Index: index, Count: count}}
		part.Started = part.Started.Add(time.Duration(index-1) * time.Second)
		for _, c := range whole.Cases {
			if shard.Holds(part.Shards[0], c.Order) {
				part.Cases = append(part.Cases, c)
				part.Summary.Add(c.Status)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// numbered gives a run of n cases, of which every fifth fails.
func numbered(n int) *results.Run {
	return reporttest.Large(n, func(i int) bool { return i%5 == 3 })
}

func merge(t rapid.TB, runs ...*results.Run) *results.Run {
	t.Helper()
	merged, err := results.Merge(runs)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func TestShardsMergeBackInAnyOrderAndInStages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := numbered(rapid.IntRange(0, 30).Draw(t, "cases"))
		for i := range whole.Cases {
			whole.Cases[i].ID = strconv.Itoa(i / 2)
			whole.Cases[i].Round = 1 + i%2
		}
		parts := rapid.Permutation(split(whole, rapid.IntRange(2, 9).Draw(t, "shards"))).Draw(t, "order")
		stage := rapid.IntRange(1, len(parts)-1).Draw(t, "stage")
		early := merge(t, parts[:stage]...)
		if got := len(early.MissingShards()); got != len(parts)-stage {
			t.Fatalf("%d shards are said to be missing", got)
		}
		merged := merge(t, append(parts[stage:], early)...)
		if len(merged.Shards) != len(parts) || merged.MissingShards() != nil {
			t.Fatalf("it holds the shards %v", merged.Shards)
		}
		whole.Shards = merged.Shards
		whole.Merged = true
		if !reflect.DeepEqual(merged, whole) {
			t.Fatalf("got %+v\nwant %+v", merged, whole)
		}
	})
}

func TestMergeRefusesWhatWouldDoubleOrLoseACase(t *testing.T) {
	whole := numbered(6)
	halves := split(numbered(6), 2)
	thirds := split(numbered(6), 3)
	moved := split(numbered(6), 2)[1]
	moved.Cases[0].Order = 2
	shifted := numbered(6)
	shifted.Cases[1].ID = shifted.Cases[0].ID
	for want, runs := range map[string][]*results.Run{
		"no results":               nil,
		"shard 1/2 is given twice": {halves[0], halves[1], halves[0]},
		"shard 2/2 is given twice": {merge(t, halves...), halves[1]},
		"different splits":         {halves[0], thirds[1]},
		"merge the shards first":   {whole, halves[0]},
		"same run is given twice":  {whole, whole},
		"two of them hold":         {halves[0], split(shifted, 2)[1]},
		"place of another case":    {halves[0], moved},
		"4 of at least 5 cases":    {halves[0], split(numbered(2), 2)[1]},
	} {
		_, err := results.Merge(runs)
		expectError(t, err, want)
	}
}

func TestWholeRunsKeepTheirMachines(t *testing.T) {
	var runs []*results.Run
	for i, host := range []ops.Host{reporttest.Server(), reporttest.Laptop(), reporttest.Server()} {
		run := numbered(2)
		run.Host = host
		run.Started = run.Started.Add(time.Duration(i) * time.Hour)
		// The reason marks each case with the number of its run.
		for j := range run.Cases {
			run.Cases[j].Reason = strconv.Itoa(i + 1)
		}
		runs = append(runs, run)
	}
	merged := merge(t, runs[0], merge(t, runs[1:]...))
	if !merged.Host.EmulatesDevice() || merged.Summary.Total() != 6 || runs[0].Cases[0].Machine != 0 {
		t.Errorf("got %+v", merged)
	}
	for _, c := range merged.Cases {
		hasItsHost := reflect.DeepEqual(merged.Machines[c.Machine-1].Host, runs[c.Machine-1].Host)
		if strconv.Itoa(c.Machine) != c.Reason || !hasItsHost {
			t.Errorf("a case of run %s is put on machine %d", c.Reason, c.Machine)
		}
	}
	if _, err := results.Merge([]*results.Run{merged, runs[1]}); err == nil {
		t.Error("a run merged again with what already holds it")
	}
}

func TestShardsKeepTheirMachinesAndSeeds(t *testing.T) {
	parts := split(numbered(4), 4)
	parts[0].Host = reporttest.Server()
	parts[2].Interrupted = true
	parts[3].Seed = 99
	merged := merge(t, parts...)
	var machines []int
	for _, c := range merged.Cases {
		machines = append(machines, c.Machine)
	}
	if !slices.Equal(machines, []int{1, 2, 2, 3}) || merged.Machines[2].Seed != 99 {
		t.Errorf("got machines %v of %+v", machines, merged)
	}
	if !merged.Host.EmulatesDevice() || !merged.Interrupted {
		t.Errorf("the merge hides a shard's emulation or interruption: %+v", merged)
	}
}

// Allocations stand in for time, which a loaded machine would distort.
func TestTenTimesTheRunsTakeTenTimesTheWorkToMerge(t *testing.T) {
	allocations := func(count int) float64 {
		runs := make([]*results.Run, count)
		for i := range runs {
			runs[i] = reporttest.Run(reporttest.Case("a", results.Pass))
			runs[i].Started = runs[i].Started.AddDate(0, 0, i)
		}
		return testing.AllocsPerRun(1, func() {
			if _, err := results.Merge(runs); err != nil {
				t.Error(err)
			}
		})
	}
	few := allocations(30)
	many := allocations(300)
	if many > 12*few {
		t.Errorf("30 runs take %.0f allocations, and 300 take %.0f", few, many)
	}
}
