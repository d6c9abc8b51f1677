package ucx

import (
	"context"
	"errors"
	"sync"
	"time"

	"scenariorunner/native/device"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/timing"
)

var (
	// benchTarget is the length of a timed run for which the scenario names no iterations.
	benchTarget = timing.Target{Duration: 400 * time.Millisecond, FewestRounds: 8, MostRounds: 1 << 20}
	// percentileTarget is the length of the run of round trips that gives a bandwidth test its percentiles.
	percentileTarget = timing.Target{Duration: 100 * time.Millisecond, FewestRounds: 8, MostRounds: 1 << 20}
)

// benchSettings say what a bench measures.
type benchSettings struct {
	Op native.LoopOp
	// Streams asks for the bandwidth test, in place of round trips.
	Streams    bool
	Size       int64
	Memory     device.Memory
	Iterations ops.Opt[int64]
}

// benchSide is one end of a bench's connection. The end that leads sends first, and keeps the time.
type benchSide struct {
	Conn  ops.Ref[*conn]
	Leads bool
}

// measureArgs hold the one or two ends that live in a process, the leading end first.
type measureArgs struct {
	Settings benchSettings
	Sides    []benchSide
}

var measurePart = &ops.Part[measureArgs, benchResult]{
	Name:  "ucx.bench/measure",
	Waits: true,
	Run: func(c ops.Call, args measureArgs) (benchResult, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		b := &bench{benchSettings: args.Settings, call: c, ctx: ctx}
		for _, side := range args.Sides {
			b.ends = append(b.ends, &benchEnd{conn: side.Conn.Get(), leads: side.Leads})
		}
		result, err := b.measure()
		releaseErr := b.release()
		if err == nil || errors.Is(err, errWithdrawn) {
			return result, releaseErr
		}
		return result, err
	},
}

// bench is a process's share of a measurement. Both processes run the same
// code, and stay in step by hearing the leading end's figures: see [bench.agree].
type bench struct {
	benchSettings
	call  ops.Call
	ctx   context.Context
	store memory.Store
	ends  []*benchEnd
	// releases undo what the bench has allocated, registered and unpacked, oldest first.
	releases []func() error
	// seed determines the data of both ends. It changes with each batch.
	seed int64
}

// benchEnd is an end of the connection, with its buffers.
type benchEnd struct {
	*conn
	leads         bool
	send, receive device.Span
	// offer tells the other end how to reach the buffer that it puts into or gets from.
	offer []byte
	// remote and key come from the other end's offer.
	remote uint64
	key    *native.Key
}

func (b *bench) measure() (benchResult, error) {
	if err := b.setUp(); err != nil {
		return benchResult{}, err
	}
	count, measured, err := b.warmUpAndTime(b.Streams, b.Iterations, benchTarget)
	if err != nil {
		return benchResult{}, err
	}

	// A round trip has two legs, each of which moves the bytes. A transfer that gets no answer has one.
	legs := 2.0
	if b.loop(b.ends[0]).Unanswered() {
		legs = 1
	}
	result := benchResult{Rate: timing.Rate(float64(count)*float64(b.Size), measured.Elapsed)}
	if b.Streams {
		// A stream does not time single messages, so the percentiles come from a short run of round trips.
		_, measured, err = b.warmUpAndTime(false, ops.Opt[int64]{}, percentileTarget)
		if err != nil {
			return benchResult{}, err
		}
	} else {
		result.Rate *= legs
	}
	if b.ends[0].leads {
		result.P50, result.P99 = perLeg(measured.RoundTrips, legs)
	}
	return result, nil
}

// perLeg gives the percentiles of one transfer of a round trip, in microseconds.
func perLeg(roundTrips []time.Duration, legs float64) (p50, p99 float64) {
	median, slow := timing.Percentiles(roundTrips)
	return timing.Microseconds(median) / legs, timing.Microseconds(slow) / legs
}

// warmUpAndTime warms up, and then runs the batch that counts. It also gives that batch's number of messages.
func (b *bench) warmUpAndTime(
	streams bool, iterations ops.Opt[int64], target timing.Target,
) (int64, native.Timing, error) {
	fitting, err := target.WarmUp(func(count int64) (time.Duration, error) {
		measured, err := b.runBatch(streams, count)
		return measured.Elapsed, err
	})
	if err != nil {
		return 0, native.Timing{}, err
	}
	count := iterations.Or(fitting)
	measured, err := b.runBatch(streams, count)
	return count, measured, err
}

// runBatch runs the loops on fresh data, and checks that data. Both processes get the leading end's Elapsed.
func (b *bench) runBatch(streams bool, count int64) (native.Timing, error) {
	b.seed += 2 // Each end has a pattern of its own.
	if _, err := b.agree(0, b.fillSendBuffers()); err != nil {
		return native.Timing{}, err
	}
	measured, err := b.runLoops(streams, count)
	if err != nil {
		return native.Timing{}, err
	}
	elapsed, err := b.agree(max(int64(measured.Elapsed), 1), b.checkReceiveBuffers(streams))
	measured.Elapsed = time.Duration(elapsed)
	return measured, err
}

// loop gives the settings that all of an end's loops have in common.
func (b *bench) loop(end *benchEnd) native.Loop {
	return native.Loop{
		Op:         b.Op,
		Send:       end.send,
		Receive:    end.receive,
		Leads:      end.leads,
		Remote:     end.remote,
		Key:        end.key,
		SendTag:    benchTag(end.peerID, dataTag),
		ReceiveTag: benchTag(end.id, dataTag),
	}
}

// runLoops runs this process's loops at once, each on its worker's thread. It gives the first end's timing.
func (b *bench) runLoops(streams bool, count int64) (native.Timing, error) {
	timings := make([]native.Timing, len(b.ends))
	errs := make([]error, len(b.ends))
	var running sync.WaitGroup
	for i, end := range b.ends {
		loop := b.loop(end)
		loop.Streams = streams
		loop.Count = count
		running.Go(func() { timings[i], errs[i] = end.endpoint.Run(b.ctx, loop) })
	}
	running.Wait()

	var failed error
	for i, end := range b.ends {
		if errs[i] != nil {
			failed = rootCause(failed, end.loopFailure(errs[i], count))
		}
	}
	if failed != nil {
		b.abort()
	}
	return timings[0], failed
}

// loopFailure explains why the end's loop of count messages has stopped.
func (e *benchEnd) loopFailure(cause error, count int64) error {
	if errors.Is(cause, context.DeadlineExceeded) {
		return ops.Errorf(ops.Timeout,
			"waiting for a run of %d messages on %v (give fewer iterations, or a longer timeout)", count, e.conn)
	}
	e.warnOfCallback()
	return e.failure(cause, "run the timed loop on "+e.String())
}

// abort makes UCX let go of the buffers, and of messages that a later bench would take for its own.
func (b *bench) abort() {
	for _, end := range b.ends {
		end.manager.abort()
	}
}
