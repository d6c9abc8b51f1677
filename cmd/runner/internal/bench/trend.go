package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"scenariorunner/ops"
)

var startOfRun = regexp.MustCompile(`"started": "[^"]*"`)

// trendRow times `report --trend` over the results of many nights of the operands, or else of the built-in suite.
func (b *bench) trendRow(nights int, operands ...string) row {
	return row{
		id:      "engine/trend",
		what:    "`report --trend` of 100 runs of the built-in suite, with `--json` and `--html`: time, memory",
		units:   []unit{seconds, mebibytes},
		measure: func() (reading, error) { return b.trend(nights, operands) },
	}
}

func (b *bench) trend(nights int, operands []string) (reading, error) {
	// The scenarios run once. Each night gets a copy of those results, with a date of its own.
	runArgs := append([]string{"run", "-q", "--device", ops.Emulated, "--json", "night.json"}, operands...)
	if _, err := b.command(b.runner, runArgs...).wallTime(); err != nil {
		return reading{}, err
	}
	results, err := os.ReadFile(filepath.Join(b.folder, "night.json"))
	if err != nil {
		return reading{}, err
	}
	reportArgs := []string{"report", "-q", "--trend", "--json", "trend.json", "--html", "trend.html"}
	for night := range nights {
		name := fmt.Sprintf("night-%d.json", night)
		started := fmt.Sprintf(`"started": %q`, time.Now().AddDate(0, 0, -night).Format(time.RFC3339))
		if err := b.write(name, startOfRun.ReplaceAllString(string(results), started)); err != nil {
			return reading{}, err
		}
		reportArgs = append(reportArgs, name)
	}

	took, err := b.command(b.runner, reportArgs...).wallTime()
	if err != nil {
		return reading{}, err
	}
	peak, err := b.command(b.runner, reportArgs...).peakMemory()
	if err != nil {
		return reading{}, err
	}
	size := mebibytes.show(float64(nights * len(results)))
	return reading{figures: []float64{took, peak}, detail: size + " of results"}, nil
}
