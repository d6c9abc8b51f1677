package ucx

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/kit/timing"
)

const (
	// benchTime is what a timed run should take when the scenario names no count.
	benchTime = 400 * time.Millisecond
	// The bounds of such a count.
	fewestIterations, mostIterations = 8, 1 << 20
	// withdrawn, in place of a number, tells the other end that this one has failed.
	withdrawn = -1
)

// The tags of a bench, under benchBit.
const (
	dataTag = iota
	talkTag
	keyTag
)

// errWithdrawn means that the end in the other process has failed, and reports that itself.
var errWithdrawn = errors.New("the other end has withdrawn")

type benchPlan struct {
	Op         native.LoopOp
	Streams    bool
	Size       int64
	Memory     device.Memory
	Iterations ops.Opt[int64]
}

type benchSide struct {
	Conn  ops.Ref[*conn]
	Leads bool
}

// measureArgs hold the one or two ends that live in a process, the leading one first.
type measureArgs struct {
	Plan  benchPlan
	Sides []benchSide
}

var measurePart = &ops.Part[measureArgs, benchResult]{
	Name:  "ucx.bench/measure",
	Waits: true,
	Run: func(c ops.Call, a measureArgs) (benchResult, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		b := &bench{call: c, ctx: ctx, benchPlan: a.Plan}
		for _, side := range a.Sides {
			b.ends = append(b.ends, &benchEnd{conn: side.Conn.Get(), leads: side.Leads})
		}
		result, err := b.measure()
		if errors.Is(err, errWithdrawn) {
			err = nil
		}
		for _, release := range slices.Backward(b.releases) {
			err = cmp.Or(err, release())
		}
		return result, err
	},
}

// bench is a process's share of a measurement. Both processes run the same
// code, and stay in step by hearing the leading end's figures.
type bench struct {
	benchPlan
	call     ops.Call
	ctx      context.Context
	store    memory.Store
	ends     []*benchEnd
	releases []func() error
	// seed is what the two ends' data follows from.
	seed int64
}

type benchEnd struct {
	*conn
	leads         bool
	send, receive device.Span
	// offer tells the other end how to reach the buffer that it puts into or gets from, and remote and key are what that has told.
	offer  []byte
	remote uint64
	key    *native.Key
}

func (b *bench) measure() (result benchResult, err error) {
	if b.seed, err = b.agree(int64(b.call.Seed()>>2), b.allocate()); err != nil {
		return result, err
	}
	if _, err = b.agree(0, b.swapKeys()); err != nil {
		return result, err
	}
	count, t, err := b.timed(b.Streams, b.Iterations, benchTime)
	if err != nil {
		return result, err
	}
	result.Rate = timing.Rate(float64(count)*float64(b.Size), t.Elapsed)
	legs := 2.0
	if b.loop(b.ends[0]).Alone() {
		legs = 1
	}
	if !b.Streams {
		result.Rate *= legs
	} else if _, t, err = b.timed(false, ops.Opt[int64]{}, benchTime/4); err != nil {
		return result, err
	}
	if b.ends[0].leads {
		result.P50, result.P99 = perLeg(t.RoundTrips, legs)
	}
	return result, nil
}

// perLeg gives the percentiles of one transfer of a round trip, in microseconds.
func perLeg(roundTrips []time.Duration, legs float64) (p50, p99 float64) {
	median, slow := timing.Percentiles(roundTrips)
	return timing.Microseconds(median) / legs, timing.Microseconds(slow) / legs
}

// allocate gives each end its two buffers.
func (b *bench) allocate() (err error) {
	if b.store, err = memory.StoreOf(b.call, b.Memory); err != nil {
		return err
	}
	for _, e := range b.ends {
		if err := e.manager.prepare(b.call, b.Memory); err != nil {
			return err
		}
		for _, span := range []*device.Span{&e.send, &e.receive} {
			mapping, err := b.buffer(e.manager)
			if err != nil {
				return err
			}
			*span = mapping.Span
			if b.Op == native.PutLoop && span == &e.receive || b.Op == native.GetLoop && span == &e.send {
				if err := e.offerKey(mapping); err != nil {
					return err
				}
			}
			// Its pages now count against the next allocation.
			if err := b.store.Fill(*span, device.Pattern{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// buffer gives registered memory. As in ucx_perftest, host memory is UCX's own,
// which a peer on the same machine can map.
func (b *bench) buffer(m *manager) (*native.Mapping, error) {
	var span device.Span
	var err error
	if b.Memory == device.Host {
		// UCX would promise more than the machine has.
		if span, err = host.Alloc(b.Size); err != nil {
			return nil, err
		}
		host.Free(span)
		span.Address = 0
	} else {
		if span, err = b.store.Alloc(b.Memory, b.Size); err != nil {
			return nil, err
		}
		b.releases = append(b.releases, func() error { return b.store.Free(span) })
	}
	mapping, err := m.library.Map(span)
	if err != nil {
		return nil, failure(err, "register %d bytes of %s memory", b.Size, b.Memory)
	}
	b.releases = append(b.releases, mapping.Unmap)
	return mapping, nil
}

// timed warms up with ever longer rounds, then runs the one that counts.
func (b *bench) timed(streams bool, iterations ops.Opt[int64], aim time.Duration) (int64, native.Timing, error) {
	count := int64(1)
	t, err := b.round(streams, count)
	// The first round sets things up, so its time says nothing.
	for err == nil && (count == 1 || t.Elapsed < aim/10 && count < mostIterations) {
		count *= 4
		t, err = b.round(streams, count)
	}
	if err != nil {
		return 0, t, err
	}
	count = iterations.Or(min(max(count*int64(aim)/int64(t.Elapsed), fewestIterations), mostIterations))
	t, err = b.round(streams, count)
	return count, t, err
}

// round runs the loops on fresh data and checks it. Elapsed is the leading end's, in both processes.
func (b *bench) round(streams bool, count int64) (native.Timing, error) {
	b.seed += 2
	var filled error
	for _, e := range b.ends {
		filled = cmp.Or(filled, b.store.Fill(e.send, b.pattern(e.leads)))
	}
	if _, err := b.agree(0, filled); err != nil {
		return native.Timing{}, err
	}
	t, err := b.spin(streams, count)
	if err != nil {
		return t, err
	}
	var checked error
	for _, e := range b.ends {
		if b.receives(e, streams) {
			checked = cmp.Or(checked, b.check(e))
		}
	}
	elapsed, err := b.agree(max(int64(t.Elapsed), 1), checked)
	t.Elapsed = time.Duration(elapsed)
	return t, err
}

// receives reports whether data comes to an end.
func (b *bench) receives(e *benchEnd, streams bool) bool {
	if b.Op == native.GetLoop {
		return e.leads
	}
	return !e.leads || !streams && !b.loop(e).Alone()
}

// loop gives what all of an end's loops have in common.
func (b *bench) loop(e *benchEnd) native.Loop {
	return native.Loop{
		Op: b.Op, Send: e.send, Receive: e.receive, Leads: e.leads, Remote: e.remote, Key: e.key,
		SendTag: benchTag(e.peerID, dataTag), ReceiveTag: benchTag(e.id, dataTag),
	}
}

// pattern is what one end sends in this round.
func (b *bench) pattern(leads bool) device.Pattern {
	if leads {
		return device.Pattern{Kind: device.Seeded, Value: uint64(b.seed)}
	}
	return device.Pattern{Kind: device.Seeded, Value: uint64(b.seed + 1)}
}

func (b *bench) check(e *benchEnd) error {
	d, err := b.store.DiffPattern(e.receive, b.pattern(!e.leads), 1)
	if err != nil || d.Count == 0 {
		return err
	}
	return ops.Errorf(ops.Mismatch, "%d of the %d bytes received on %v are wrong, the first at offset %d", d.Count, b.Size, e.conn, d.First[0])
}

// spin runs this process's loops at once, each on its worker's thread.
func (b *bench) spin(streams bool, count int64) (native.Timing, error) {
	timings, errs := make([]native.Timing, len(b.ends)), make([]error, len(b.ends))
	var running sync.WaitGroup
	for i, e := range b.ends {
		running.Go(func() {
			loop := b.loop(e)
			loop.Streams, loop.Count = streams, count
			timings[i], errs[i] = e.endpoint.Run(b.ctx, loop)
		})
	}
	running.Wait()
	var failed error
	for i, e := range b.ends {
		if errors.Is(errs[i], context.DeadlineExceeded) {
			failed = rootCause(failed, ops.Errorf(ops.Timeout, "waiting for a run of %d messages on %v (give fewer iterations, or a longer timeout)", count, e.conn))
		} else if errs[i] != nil {
			e.warnOfCallback()
			failed = rootCause(failed, e.failure(errs[i], "run the timed loop on "+e.String()))
		}
	}
	if failed != nil {
		b.abort()
	}
	return timings[0], failed
}

// agree gives every end the leading end's number, unless some end has failed.
func (b *bench) agree(number int64, failed error) (int64, error) {
	if len(b.ends) == 2 {
		return number, failed
	}
	if failed != nil {
		number = withdrawn
	}
	e := b.ends[0]
	said := e.endpoint.Send(native.Data{Bytes: encodeValue(uint64(number))}, benchTag(e.peerID, talkTag))
	heard := e.manager.worker.Receive(native.Data{Bytes: encodeValue(0)}, benchTag(e.id, talkTag), ^uint64(0))
	for _, r := range []*native.Request{said, heard} {
		if err := e.await(b.ctx, r, "start the next round"); err != nil {
			b.abort()
			return 0, rootCause(failed, err)
		}
	}
	o, _ := heard.Outcome()
	switch other := decodeValue(o.Bytes, false).Int; {
	case failed != nil:
		return 0, failed
	case other == withdrawn:
		return 0, errWithdrawn
	case !e.leads:
		return other, nil
	}
	return number, nil
}

// abort makes UCX let go of the buffers, and of messages that a later bench would take for its own.
func (b *bench) abort() {
	for _, e := range b.ends {
		e.manager.abort()
	}
}

func benchTag(conn uint32, tag int64) uint64 { return uint64(benchBit | tagOn(conn, tag)) }
