package connector

import (
	"cmp"
	"slices"

	"scenariorunner/ops"
)

// router is one step's work on the ledger. It runs in the runner.
type router struct {
	ledger
	co ops.Coordinator
	// gone holds the instances of which a rank's process has ended.
	gone map[int64]bool
}

// route fetches the ledger, calls work with the numbers of the handles, and stores the ledger even after a failure.
func route(co ops.Coordinator, handles fetchArgs, work func(r *router, numbers []int64) error) error {
	r, numbers, err := newRouter(co, handles)
	if err != nil {
		return err
	}
	workErr := work(r, numbers)
	_, err = r.store(storeArgs{})
	return cmp.Or(workErr, err)
}

func newRouter(co ops.Coordinator, handles fetchArgs) (*router, []int64, error) {
	got, err := fetchPart.Call(co, mainProc, handles)
	r := &router{ledger: got.Ledger, co: co, gone: map[int64]bool{}}
	for number, record := range r.Instances {
		r.gone[number] = co.Borrow(record.Ranks, func() {}) == ops.Gone
	}
	return r, got.Numbers, err
}

// store puts the ledger back, without the flights that nothing has any more. The step's time may be up by then.
func (r *router) store(a storeArgs) (result stored, err error) {
	r.Flights = slices.DeleteFunc(r.Flights, func(f *flight) bool {
		return f.Request == 0 && r.isFree(f, prefill) && r.isFree(f, decode)
	})
	a.Ledger = r.ledger
	r.co.Aside(loadLimit, func() { result, err = storePart.Call(r.co, mainProc, a) })
	return result, err
}

// isGone reports whether an instance has been closed, or has lost a process.
func (r *router) isGone(number int64) bool { return r.Instances[number] == nil || r.gone[number] }

// isStranded reports whether decode will never get the request, since prefill has ended it without a handover.
func (r *router) isStranded(f *flight) bool {
	return f.Ticket == "" && (f.Prefill.Failed || r.isFree(f, prefill))
}

// isFree reports whether a side may reuse the request's blocks.
func (r *router) isFree(f *flight, s side) bool {
	l := f.leg(s)
	return l.NotReleased == 0 || r.isGone(l.Instance) || s == decode && r.isStranded(f)
}

// until has all instances take steps until done holds. If the time is up first, the failure says what was awaited.
func (r *router) until(awaited string, done func() bool) error {
	return r.poll(awaited, func() (bool, error) {
		for _, number := range r.numbers() {
			if done() {
				break
			}
			if _, err := r.advance(number, false); err != nil {
				return false, err
			}
		}
		return done(), nil
	})
}

func (r *router) poll(awaited string, round func() (bool, error)) error {
	done, err := r.co.Poll(round)
	if err != nil || done {
		return err
	}
	timeout := ops.Errorf(ops.Timeout, "the time was up before %s", awaited)
	timeout.Title = timeout.Message
	return timeout
}

// advance gives an instance its orders and, unless ordersOnly is set, has it take one step.
// Ranks work in lockstep, so an instance does nothing while any of them is frozen.
func (r *router) advance(number int64, ordersOnly bool) (presence ops.Presence, err error) {
	if r.isGone(number) {
		return ops.Gone, nil
	}
	record := r.Instances[number]
	presence = r.co.Borrow(record.Ranks, func() {
		orders := r.takeOrders(number)
		err = lockstep(r.co, record.Ranks, func(rank ops.Ref[*rank]) (turn, error) {
			return advancePart.Call(r.co, rank.Proc, advanceArgs{Rank: rank, Orders: orders, OrdersOnly: ordersOnly})
		}, func(n news) { r.note(record.Role, n) })
	})
	r.gone[number] = presence == ops.Gone
	return presence, err
}

// takeOrders lists what an instance has yet to be told, and marks it as told.
func (r *router) takeOrders(number int64) []order {
	role := r.Instances[number].Role
	var orders []order
	for _, f := range r.Flights {
		l := f.leg(role)
		if l.Instance != number || role == decode && f.Ticket == "" {
			continue
		}
		if !l.Taken {
			l.Taken = true
			orders = append(orders, order{ID: f.ID, Seq: f.Seq, CachedTokens: f.CachedTokens, Ticket: f.Ticket})
		}
		if l.MustAbort && !l.Aborted {
			l.Aborted = true
			orders = append(orders, order{ID: f.ID, Seq: f.Seq, Abort: true})
		}
	}
	return orders
}

// note enters a rank's news. A rank reports each event of a request only once.
func (r *router) note(role side, n news) {
	byID := func(f *flight, id int64) int { return cmp.Compare(f.ID, id) }
	index, found := slices.BinarySearchFunc(r.Flights, n.ID, byID)
	if !found {
		return
	}
	f := r.Flights[index]
	l := f.leg(role)
	switch n.Event {
	case "handed_over":
		f.Ticket = cmp.Or(f.Ticket, n.Text)
	case "arrived":
		l.NotArrived--
		// After a prefix hit, the stack may have had nothing to move.
		r.notePeers(f, f.Decode.NotArrived == 0 && f.CachedTokens == 0)
	case "released":
		l.NotReleased--
	case "refused":
		l.Failed = true
		f.Refusal = cmp.Or(f.Refusal, n.Text)
	case "failed":
		l.Failed = true
		f.Failure = cmp.Or(f.Failure, n.Text)
	}
}

// lockstep has the ranks of an instance begin something, and passes on what they yield until they have all ended it.
func lockstep(co ops.Coordinator, ranks []ops.Handle, begin func(ops.Ref[*rank]) (turn, error), note func(news)) error {
	next := begin
	for {
		turns, err := together(len(ranks), func(i int) (turn, error) { return next(ops.Ref[*rank]{Handle: ranks[i]}) })
		if err != nil {
			return err
		}
		var gathered []string
		for _, t := range turns {
			for _, n := range t.News {
				note(n)
			}
			if t.Yielded != "" {
				gathered = append(gathered, t.Yielded)
			}
		}
		if len(gathered) == 0 {
			return nil
		}
		if len(gathered) < len(ranks) {
			return ops.Mistakef("", "the adapter has yielded on only %d of %d ranks", len(gathered), len(ranks))
		}
		next = func(r ops.Ref[*rank]) (turn, error) {
			return advancePart.Call(co, r.Proc, advanceArgs{Rank: r, Gathered: gathered})
		}
	}
}
