package main

import (
	"fmt"
	"strings"
	"time"
)

const (
	assertCases    = 100
	assertsPerCase = 100
)

// assertRows time the engine alone: it loads, checks and runs steps that need no worker.
func (b *bench) assertRows() []row {
	const sameExpression, distinctExpressions = false, true
	return []row{{
		id:      "engine/asserts",
		what:    "10,000 `assert` steps in 100 cases, start to exit",
		units:   []unit{seconds},
		measure: func() (reading, error) { return b.timeAsserts(assertSuite(sameExpression)) },
	}, {
		id:      "engine/asserts-distinct",
		what:    "the same, with all expressions different",
		units:   []unit{seconds},
		measure: func() (reading, error) { return b.timeAsserts(assertSuite(distinctExpressions)) },
	}}
}

// assertSuite gives a file with every step written out. distinct gives each step an expression of its own.
func assertSuite(distinct bool) string {
	var suite strings.Builder
	bound := 8192
	for c := range assertCases {
		fmt.Fprintf(&suite, "---\nname: case-%d\nvars: {size: 4096}\nsteps:\n", c)
		for range assertsPerCase {
			if distinct {
				bound++
			}
			fmt.Fprintf(&suite, "  - assert: size < %d\n", bound)
		}
	}
	return suite.String()
}

func (b *bench) timeAsserts(suite string) (reading, error) {
	if err := b.write("asserts.yaml", suite); err != nil {
		return reading{}, err
	}
	timeRun := func() (float64, error) { return b.run("asserts.yaml").wallTime() }
	medians, rounds, err := b.interleave(3*time.Second, timeRun)
	return reading{figures: medians, detail: rounds}, err
}
