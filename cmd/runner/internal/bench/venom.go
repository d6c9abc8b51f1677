package main

import (
	"fmt"
	"strings"
	"time"
)

const assertCases, assertsPerCase = 100, 100

func (b *bench) venomRows() []row {
	const what, beside = "10,000 `assert` steps in 100 cases, start to exit", "venom 1.2.0"
	return []row{
		{"engine/asserts", what, beside, []goal{atLeast(50, times)}, func() (reading, error) { return b.compareVenom(false) }},
		{"engine/asserts-distinct", "the same, with all expressions different", beside, []goal{atLeast(15, times)},
			func() (reading, error) { return b.compareVenom(true) }},
	}
}

// assertSuites gives one suite in both languages, with every step written out.
func assertSuites(distinct bool) (ours, venoms string) {
	var o, v strings.Builder
	v.WriteString("name: asserts\nvars: {size: 4096}\ntestcases:\n")
	bound := 8192
	for c := range assertCases {
		fmt.Fprintf(&o, "---\nname: case-%d\nvars: {size: 4096}\nsteps:\n", c)
		fmt.Fprintf(&v, "- name: case-%d\n  steps:\n", c)
		for range assertsPerCase {
			if distinct {
				bound++
			}
			fmt.Fprintf(&o, "  - assert: size < %d\n", bound)
			fmt.Fprintf(&v, "  - assertions: [size ShouldBeLessThan %d]\n", bound)
		}
	}
	return o.String(), v.String()
}

func (b *bench) compareVenom(distinct bool) (reading, error) {
	venom, err := locate(b.venom)
	if err != nil {
		return reading{}, lack("no venom was found (name it with -venom)")
	}
	ours, venoms := assertSuites(distinct)
	if err := b.write("asserts.yaml", ours); err != nil {
		return reading{}, err
	}
	if err := b.write("venom.yml", venoms); err != nil {
		return reading{}, err
	}
	medians, rounds, err := b.interleave(13*time.Second, func() (float64, error) {
		// One of our runs is short enough for a hiccup to double it.
		medians, _, err := b.interleave(time.Second/2, func() (float64, error) { return b.run("asserts.yaml").wallTime() })
		if err != nil {
			return 0, err
		}
		return medians[0], nil
	}, func() (float64, error) { return b.command(venom, "run", "venom.yml").wallTime() })
	if err != nil {
		return reading{}, err
	}
	return reading{
		figures: []float64{medians[1] / medians[0]},
		detail:  fmt.Sprintf("%s against %s; %s", seconds.show(medians[0]), seconds.show(medians[1]), rounds),
	}, nil
}
