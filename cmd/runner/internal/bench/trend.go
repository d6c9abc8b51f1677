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

// trendRow runs the operands, or else the built-in suite, once, and takes copies of the results for so many nights.
func (b *bench) trendRow(nights int, operands ...string) row {
	measure := func() (reading, error) {
		night := b.command(b.runner, append([]string{"run", "-q", "--device", ops.Emulated, "--json", "night.json"}, operands...)...)
		if _, err := night.wallTime(); err != nil {
			return reading{}, err
		}
		text, err := os.ReadFile(filepath.Join(b.folder, "night.json"))
		args := []string{"report", "-q", "--trend", "--json", "trend.json", "--html", "trend.html"}
		for i := 0; i < nights && err == nil; i++ {
			started := fmt.Sprintf(`"started": %q`, time.Now().AddDate(0, 0, -i).Format(time.RFC3339))
			args = append(args, fmt.Sprintf("night-%d.json", i))
			err = b.write(args[len(args)-1], startOfRun.ReplaceAllString(string(text), started))
		}
		if err != nil {
			return reading{}, err
		}
		took, err := b.command(b.runner, args...).wallTime()
		if err != nil {
			return reading{}, err
		}
		peak, err := b.command(b.runner, args...).peakMemory()
		return reading{figures: []float64{took, peak}, detail: mebibytes.show(float64(nights*len(text))) + " of results"}, err
	}
	return row{
		"engine/trend", "`report --trend` of 100 runs of the built-in suite, with `--json` and `--html`: time, memory", "",
		[]goal{atMost(10, seconds), atMost(500*mebibyte, mebibytes)}, measure,
	}
}
