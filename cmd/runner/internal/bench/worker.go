package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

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

func (b *bench) workerRow() row {
	measure := func() (reading, error) { return b.ratio(4*time.Second, "µs", b.timeWorkerStep, b.timePipe) }
	return row{"engine/worker", "a step that goes to a worker", "a bare round trip over a pipe", []goal{atMost(3, times)}, measure}
}

// timeWorkerStep gives the microseconds of one step.
func (b *bench) timeWorkerStep() (float64, error) {
	return b.timeRounds(fmt.Sprintf(workerScenario, roundTrips))
}

// timeRounds runs a scenario that saves the time of its rounds as "loop", and gives the microseconds of one.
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
	in, inErr := echo.StdinPipe()
	out, outErr := echo.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, echo.explain(err)
	}
	// This makes reads block in the kernel, with Go's poller out of the way.
	out.(*os.File).Fd()
	if err := echo.Start(); err != nil {
		return 0, echo.explain(err)
	}
	message := []byte{0}
	trips := func(count int) (err error) {
		for ; count > 0 && err == nil; count-- {
			if _, err = in.Write(message); err == nil {
				_, err = io.ReadFull(out, message)
			}
		}
		return err
	}
	warmUpErr := trips(1)
	start := time.Now()
	err := trips(roundTrips)
	micros := time.Since(start).Seconds() * 1e6 / roundTrips
	return micros, echo.explain(errors.Join(warmUpErr, err, in.Close(), echo.Wait()))
}
