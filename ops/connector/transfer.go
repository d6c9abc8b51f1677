package connector

import (
	"cmp"
	"slices"

	"scenariorunner/ops"
)

type transferArgs struct {
	From         ops.Ref[*instance] `arg:"from" is:"written,shared,distinct" help:"The prefill instance."`
	To           ops.Ref[*instance] `arg:"to" is:"written,shared,distinct" help:"The decode instance."`
	Seqs         ops.Opt[[]int64]   `arg:"seqs" is:"single" help:"The sequences to send, all at once. To the stack each is a request. Left out, it is all that both have."`
	CachedTokens int64              `arg:"cached_tokens" default:"0" is:"shrinkable" help:"The tokens at the start of each sequence that decode holds already."`
	Wait         bool               `arg:"wait" default:"true" help:"With false, the step ends once prefill has handed the request over, before decode has acted on it."`
}

type transferResult struct {
	Self ops.Ref[*request] `result:"self" help:"The request."`
}

var transferOp = &ops.Spec[transferArgs, transferResult]{
	Name: "connector.transfer",
	Help: "Has the stack move sequences from prefill to decode, and waits until it reports their arrival.",
	Notes: "A transfer that the stack reports as failed is `peer_lost`, and one that it refuses is `unsupported`. " +
		"If the stack still holds a sequence's blocks for an earlier request, the step first waits for those.",
	Uses:   usesConnector,
	InMain: true,
	Traits: func(a transferArgs) ops.Traits { return ops.Traits{Posts: !a.Wait} },
	Check: func(a transferArgs) error {
		if sorted := slices.Sorted(slices.Values(a.Seqs.Value)); len(slices.Compact(sorted)) < len(a.Seqs.Value) {
			return ops.Mistakef("seqs", "seqs has a sequence twice")
		}
		return nil
	},
	Coordinate: func(co ops.Coordinator, a transferArgs) (transferResult, error) {
		r, numbers, err := newRouter(co, fetchArgs{Instances: []ops.Ref[*instance]{a.From, a.To}})
		if err != nil {
			return transferResult{}, err
		}
		number := r.newID()
		transferErr := r.transfer(number, numbers[0], numbers[1], a)
		held, err := r.store(storeArgs{NewRequest: number})
		return transferResult{Self: held.Request}, cmp.Or(transferErr, err)
	},
}

func (r *router) transfer(request, from, to int64, a transferArgs) error {
	seqs, err := a.sequences(r.Instances[from], r.Instances[to])
	if err != nil {
		return err
	}
	holdsBlocks := func(f *flight) bool {
		atPrefill := f.Prefill.Instance == from && !r.isFree(f, prefill)
		atDecode := f.Decode.Instance == to && !r.isFree(f, decode)
		return (atPrefill || atDecode) && slices.Contains(seqs, f.Seq)
	}
	err = r.until("the stack let go of the blocks of an earlier request", func() bool {
		return !slices.ContainsFunc(r.Flights, holdsBlocks)
	})
	if err != nil {
		return err
	}

	for _, seq := range seqs {
		f := &flight{
			ID:           r.newID(),
			Seq:          seq,
			CachedTokens: min(a.CachedTokens, r.Instances[to].SeqLens[seq]),
			Request:      request,
			Prefill:      r.newLeg(from),
			Decode:       r.newLeg(to),
		}
		r.Flights = append(r.Flights, f)
		r.notePeers(f, false)
	}
	if a.Wait {
		return r.waitForArrival(request)
	}
	return r.post(request, from, to)
}

func (r *router) newLeg(instance int64) leg {
	ranks := len(r.Instances[instance].Ranks)
	return leg{Instance: instance, NotArrived: ranks, NotReleased: ranks}
}

// sequences lists the sequences to send, or gives the step's mistake.
func (a transferArgs) sequences(from, to *instanceRecord) ([]int64, error) {
	if from.Role != prefill || to.Role != decode {
		return nil, ops.Mistakef("", "a transfer goes from prefill to decode, not from %s to %s", from.Role, to.Role)
	}
	seqs := a.Seqs.Value
	common := int64(min(len(from.SeqLens), len(to.SeqLens)))
	if !a.Seqs.Set {
		for seq := range common {
			seqs = append(seqs, seq)
		}
	}
	var longest int64
	for _, seq := range seqs {
		switch {
		case seq >= common:
			return nil, ops.Mistakef("seqs", "there is no sequence %d: both instances have only %d", seq, common)
		case from.SeqLens[seq] != to.SeqLens[seq]:
			return nil, ops.Mistakef("seqs", "sequence %d has %d tokens at prefill, and %d at decode",
				seq, from.SeqLens[seq], to.SeqLens[seq])
		case from.SeqLens[seq] == 0:
			return nil, ops.Mistakef("seqs", "sequence %d has no tokens, so it cannot be a request", seq)
		}
		longest = max(longest, from.SeqLens[seq])
	}
	if len(seqs) == 0 {
		return nil, ops.Mistakef("seqs", "seqs is empty")
	}
	if a.CachedTokens > longest {
		return nil, ops.Mistakef("cached_tokens", "cached_tokens is %d, and the longest sequence has %d",
			a.CachedTokens, longest)
	}
	return seqs, nil
}

// post has only prefill take steps, until it has handed the request over. Decode then gets the request.
// An instance that is frozen gets it in a later step.
func (r *router) post(request, from, to int64) error {
	flights := r.flightsOf(request)
	err := r.poll("prefill handed the request over", func() (bool, error) {
		first := !flights[0].Prefill.Taken
		presence, err := r.advance(from, first)
		isPending := func(f *flight) bool { return f.Ticket == "" && !r.isStranded(f) }
		return presence != ops.Present || !slices.ContainsFunc(flights, isPending), err
	})
	if err == nil {
		_, err = r.advance(to, true)
	}
	if err != nil {
		markSeen(flights)
	}
	return err
}
