package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"scenariorunner/ops"
)

// row is one line of the table.
type row struct {
	id string
	// what names the subject, and beside its reference, if it has one.
	what, beside string
	// units has one unit for each figure of the reading.
	units   []unit
	measure func() (reading, error)
}

// reading is the outcome of a measurement.
type reading struct {
	figures []float64
	// detail gives the measured values behind the figures.
	detail string
	// emulated keeps the figures out of the table.
	emulated bool
}

// lackError says why this machine cannot measure a row. Such a row does not count as failed.
type lackError string

func (l lackError) Error() string { return string(l) }

func isLack(err error) bool {
	_, lacks := errors.AsType[lackError](err)
	return lacks
}

// The starts of a cell that has no figure. The reason follows.
const (
	notMeasured = "not measured: "
	failed      = "**failed**: "
)

// cell measures the row, and gives its figures or the reason why it has none. ok is false if the measurement failed.
func (r row) cell() (text string, ok bool) {
	got, err := r.measure()
	switch {
	case isLack(err):
		return notMeasured + err.Error(), true
	case err != nil:
		return failed + err.Error(), false
	case got.emulated:
		return notMeasured + "the device is emulated", true
	}
	var shown []string
	for i, u := range r.units {
		figure := got.figures[i]
		if figure <= 0 || math.IsNaN(figure) || math.IsInf(figure, 0) {
			return failed + fmt.Sprintf("%v is no measurement (%s)", figure, got.detail), false
		}
		shown = append(shown, u.show(figure))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(shown, ", "), got.detail), true
}

// printTable prints each row as soon as it is measured, and goes on past a row that fails.
func printTable(ctx context.Context, out io.Writer, host ops.Host, rows []row) error {
	heading := tableLine("id", "what", "beside", "measured") + tableLine("---", "---", "---", "---")
	if _, err := fmt.Fprintf(out, "%s\n\n%s", describeMachine(host), heading); err != nil {
		return err
	}
	var failures []string
	for _, r := range rows {
		measured, ok := r.cell()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !ok {
			failures = append(failures, r.id)
		}
		if _, err := io.WriteString(out, tableLine(r.id, r.what, r.beside, measured)); err != nil {
			return err
		}
	}
	if failures != nil {
		return fmt.Errorf("could not measure %s", strings.Join(failures, ", "))
	}
	return nil
}

// tableLine gives a line of a Markdown table. A cell may hold a program's output, with line breaks and bars.
func tableLine(cells ...string) string {
	for i, cell := range cells {
		oneLine := strings.Join(strings.Fields(cell), " ")
		cells[i] = strings.ReplaceAll(oneLine, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func describeMachine(host ops.Host) string {
	gpu := "no GPU"
	if host.Record.Text(ops.DeviceKey) == realGPU {
		gpu = fmt.Sprintf("%s, driver %s", host.Record.Text("gpu"), host.Record.Text("driver"))
	}
	ucx := "no UCX"
	if version := host.Record.Text("ucx"); version != "" {
		ucx = "UCX " + version
	}
	return fmt.Sprintf("Machine: %s, %d cores; %s; %s; %s. Runner: %s.",
		host.CPU, host.Cores, gpu, ucx, host.OS, host.Runner)
}
