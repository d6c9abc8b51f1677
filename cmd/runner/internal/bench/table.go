package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"scenariorunner/ops"
)

// row is one line of the table.
type row struct {
	id, what, beside string
	// goals has one goal for each figure of the reading.
	goals   []goal
	measure func() (reading, error)
}

// reading is the outcome of a measurement.
type reading struct {
	figures []float64
	// detail gives what the figures were worked out from.
	detail string
	// emulated keeps the figures out of the table.
	emulated bool
}

// lack is the error of a row that this machine cannot measure.
type lack string

func (l lack) Error() string { return string(l) }

// unit is a way to show a figure.
type unit struct {
	scale  float64
	suffix string
}

var (
	percent   = unit{100, "%"}
	times     = unit{1, "×"}
	seconds   = unit{1, " s"}
	mebibytes = unit{1.0 / mebibyte, " MiB"}
)

const mebibyte, gibibyte = 1 << 20, 1 << 30

func (u unit) show(figure float64) string { return rounded(figure*u.scale) + u.suffix }

// rounded gives three significant digits, or all that stand before the point.
func rounded(x float64) string {
	if x < 100 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', 0, 64)
}

// goal is the range in which a figure meets its target.
type goal struct {
	unit
	text      string
	low, high float64
}

func atLeast(low float64, u unit) goal { return goal{u, "≥ " + u.show(low), low, math.MaxFloat64} }
func atMost(high float64, u unit) goal { return goal{u, "≤ " + u.show(high), 0, high} }

func within(share float64) goal {
	return goal{percent, "within " + percent.show(share), 1 - share, 1 + share}
}

func (g goal) metBy(figure float64) bool { return g.low <= figure && figure <= g.high }

// The verdicts.
const (
	met         = "met"
	missed      = "**not met**"
	notMeasured = "not measured"
	failed      = "**failed**"
)

// judge measures the row, and gives its last two cells.
func (r row) judge() (measured, verdict string) {
	got, err := r.measure()
	switch {
	case errors.As(err, new(lack)):
		return err.Error(), notMeasured
	case err != nil:
		return err.Error(), failed
	case got.emulated:
		return "the device is emulated", notMeasured
	}
	verdict = met
	var shown []string
	for i, g := range r.goals {
		figure := got.figures[i]
		if !(figure > 0) || math.IsInf(figure, 0) {
			return fmt.Sprintf("%v is no measurement (%s)", figure, got.detail), failed
		}
		if shown = append(shown, g.show(figure)); !g.metBy(figure) {
			verdict = missed
		}
	}
	return fmt.Sprintf("%s (%s)", strings.Join(shown, ", "), got.detail), verdict
}

// printTable prints each row as soon as it is measured, and goes on past those that fail.
func printTable(ctx context.Context, out io.Writer, host ops.Host, rows []row) error {
	_, err := fmt.Fprintf(out, "%s\n\n%s%s", machine(host),
		line("id", "what", "beside", "target", "measured", "verdict"), line("---", "---", "---", "---", "---", "---"))
	if err != nil {
		return err
	}
	var failures []string
	for _, r := range rows {
		measured, verdict := r.judge()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if verdict == failed {
			failures = append(failures, r.id)
		}
		var targets []string
		for _, g := range r.goals {
			targets = append(targets, g.text)
		}
		if _, err := io.WriteString(out, line(r.id, r.what, r.beside, strings.Join(targets, ", "), measured, verdict)); err != nil {
			return err
		}
	}
	if failures != nil {
		return fmt.Errorf("could not measure %s", strings.Join(failures, ", "))
	}
	return nil
}

func line(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func machine(host ops.Host) string {
	gpu, ucx := "no GPU", "no UCX"
	if host.Record.Text(ops.DeviceKey) == realGPU {
		gpu = fmt.Sprintf("%s, driver %s", host.Record.Text("gpu"), host.Record.Text("driver"))
	}
	if host.Record.Text("ucx") != "" {
		ucx = "UCX " + host.Record.Text("ucx")
	}
	return fmt.Sprintf("Machine: %s, %d cores; %s; %s; %s. Runner: %s.", host.CPU, host.Cores, gpu, ucx, host.OS, host.Runner)
}
