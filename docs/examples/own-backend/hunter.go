package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"scenariorunner/ops"
)

// generator draws the cases of `runner hunt --target gzip`, for one install.
// Its model is one rule: at any level, any data comes back from gzip unchanged.
type generator struct {
	version string
	// levels holds the values of GZIP_LEVEL that may be drawn. It is empty if the user has set the level.
	levels []string
}

func newGenerator(_ ops.Description, host ops.Host, allowed func(name, value string) bool) (ops.Generator, error) {
	g := generator{version: host.Version("gzip")}
	for _, level := range []string{"1", "5", "9"} {
		if allowed(levelVariable, level) {
			g.levels = append(g.levels, level)
		}
	}
	return g, nil
}

func (g generator) Version() string      { return g.version }
func (generator) Timeout() time.Duration { return 5 * time.Second }

func (g generator) Variables(r *rand.Rand) []ops.Variable {
	if len(g.levels) == 0 {
		return nil
	}
	level := g.levels[r.IntN(len(g.levels))]
	return []ops.Variable{{Name: levelVariable, Value: level}}
}

// Program draws a few round trips, of 1 byte to 64 KiB.
func (generator) Program(r *rand.Rand, _ []ops.Variable) ops.Program {
	trips := make(roundTrips, 2+r.IntN(4))
	for i := range trips {
		trips[i] = roundTrip{size: 1 << r.IntN(17), random: r.IntN(2) == 0}
	}
	return trips
}

// Trait keeps the whole value, so failures at two levels are two findings.
func (generator) Trait(v ops.Variable) string { return v.Name + "=" + v.Value }

// Refused excuses no failure, since gzip must work at every level.
func (generator) Refused(ops.Symptom, []ops.Variable) bool { return false }

// Clue gives no place, since gzip's messages name none.
func (generator) Clue(ops.Symptom) string { return "" }

// roundTrip is one choice of a program: a buffer that goes through gzip and back.
type roundTrip struct {
	size int
	// random fills the buffer with random bytes, and not with zeros.
	random bool
}

// roundTrips is an [ops.Program]. Its choices are independent, so it stays legal without any of them.
type roundTrips []roundTrip

func (roundTrips) Procs() []string { return nil }

// stepsOfATrip takes the name of a buffer, its size and its fill.
const stepsOfATrip = `  - mem.alloc: {size: %[2]d, fill: %[3]s}
    as: %[1]s
  - gzip.round_trip: {buffer: %[1]s}
  - compare: {actual: %[1]s, expected: %[3]s}
`

func (trips roundTrips) Text() string {
	if len(trips) == 0 {
		return "steps: [assert: true]\n" // A scenario needs a step.
	}
	var text strings.Builder
	text.WriteString("steps:\n")
	for i, trip := range trips {
		fill := "zero"
		if trip.random {
			fill = "{seed: 1}"
		}
		fmt.Fprintf(&text, stepsOfATrip, fmt.Sprint("data", i+1), trip.size, fill)
	}
	return text.String()
}

func (trips roundTrips) Len() int { return len(trips) }

func (trips roundTrips) Without(from, to int) ops.Program {
	return slices.Concat(trips[:from], trips[to:])
}

// Simpler offers each round trip with zeros for its random bytes, and at half its size.
func (trips roundTrips) Simpler() []ops.Program {
	var simpler []ops.Program
	for i, trip := range trips {
		if trip.random {
			simpler = append(simpler, trips.with(i, roundTrip{size: trip.size}))
		}
		if trip.size > 1 {
			simpler = append(simpler, trips.with(i, roundTrip{size: trip.size / 2, random: trip.random}))
		}
	}
	return simpler
}

// with gives a copy of the program in which one round trip is replaced.
func (trips roundTrips) with(i int, trip roundTrip) roundTrips {
	changed := slices.Clone(trips)
	changed[i] = trip
	return changed
}
