package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// roundTrips is the number of steps, or of trips over a pipe, whose mean is one figure.
const roundTrips = 10_000

// workerScenario takes the number of steps.
const workerScenario = `
steps:
  - mem.alloc: {size: 8}
    as: buffer
  - repeat:
      times: %d
      steps:
        - mem.info: {buffer: buffer}
    as: loop
  - mem.alloc: {shape: [1], dtype: fp64, fill: {values: [$(loop.elapsed_us)]}}
    as: micros
  - mem.save: {buffer: micros, file: loop}
`

// workerRow shows how much the runner adds to the cost of reaching another process.
func (b *bench) workerRow() row {
	return row{
		id:      "engine/worker",
		what:    "a step that goes to a worker",
		beside:  "a bare round trip over a pipe",
		units:   []unit{times},
		measure: func() (reading, error) { return b.ratio(4*time.Second, "µs", b.timeWorkerStep, b.timePipe) },
	}
}

// timeWorkerStep gives the microseconds of one step.
func (b *bench) timeWorkerStep() (float64, error) {
	return b.timeRounds(fmt.Sprintf(workerScenario, roundTrips))
}

// timeRounds runs a scenario that saves the time of its rounds as "loop", and gives the microseconds of a round.
func (b *bench) timeRounds(scenario string, flags ...string) (float64, error) {
	if err := b.write("worker.yaml", scenario); err != nil {
		return 0, err
	}
	if _, err := b.run(append(flags, "worker.yaml")...).wallTime(); err != nil {
		return 0, err
	}
	micros, err := b.saved("loop")
	if err != nil {
		return 0, err
	}
	return micros[0] / roundTrips, nil
}

// timePipe gives the microseconds in which one byte goes to cat and comes back.
func (b *bench) timePipe() (float64, error) {
	echo := b.command("cat")
	echo.Stdout = nil
	toCat, err := echo.StdinPipe()
	if err != nil {
		return 0, echo.finish(err)
	}
	fromCat, err := echo.StdoutPipe()
	if err != nil {
		return 0, echo.finish(err)
	}
	// This makes reads block in the kernel, with Go's poller out of the way.
	fromCat.(*os.File).Fd()
	if err := echo.Start(); err != nil {
		return 0, echo.finish(err)
	}

	warmUpErr := bounce(toCat, fromCat, 1)
	start := time.Now()
	tripsErr := bounce(toCat, fromCat, roundTrips)
	micros := time.Since(start).Seconds() * 1e6 / roundTrips

	closeErr := toCat.Close()
	waitErr := echo.Wait()
	return micros, echo.finish(errors.Join(warmUpErr, tripsErr, closeErr, waitErr))
}

// bounce writes one byte and reads it back, count times.
func bounce(to io.Writer, from io.Reader, count int) error {
	message := []byte{0}
	for range count {
		if _, err := to.Write(message); err != nil {
			return err
		}
		if _, err := io.ReadFull(from, message); err != nil {
			return err
		}
	}
	return nil
}
