package connector

import (
	"cmp"
	"slices"
	"time"

	"scenariorunner/ops"
)

type cacheList = []ops.Ref[ops.Resource]

type openArgs struct {
	Choice
	Role      side                 `arg:"role" help:"The side of a transfer that the instance serves."`
	Caches    cacheList            `arg:"caches" kind:"cache" is:"single,written,shared" help:"A cache for each rank, in order, each in a process of its own. They all get the table of the first."`
	Groups    ops.Opt[[]cacheList] `arg:"groups" kind:"cache" is:"written,shared" help:"For a hybrid model: further groups of layers, such as those with a window. Each is a list like caches."`
	States    ops.Opt[[]cacheList] `arg:"states" kind:"cache" is:"written,shared" help:"For a model with Mamba layers: the parts of a state, each a list like caches, with one token for each sequence."`
	Expiry    time.Duration        `arg:"expiry" default:"0s" help:"How long the stack waits for a peer before it gives a request up. With 0s it is the stack's own time."`
	IfRefused string               `arg:"if_refused" default:"fail" enum:"fail,skip" help:"Whether a refusal, here or of a transfer, is the failure unsupported or skips the case."`
}

type openResult struct {
	Self    ops.Ref[*instance] `result:"self" help:"The instance."`
	Version string             `result:"version" help:"The stack's version."`
}

var openOp = &ops.Spec[openArgs, openResult]{
	Name: "connector.open",
	Help: "Starts a serving instance's KV connector, over the memory of a cache on each rank.",
	Notes: "What the stack refuses is `unsupported`. The case is skipped if the stack is not installed, " +
		"or if the adapter does not fit its version. Importing the stack takes none of the step's time.",
	Uses:     usesConnector,
	InMain:   true,
	Trust:    func(a openArgs) (string, string) { return a.trust() },
	Check:    func(a openArgs) error { return a.check() },
	Precheck: func(a openArgs) error { return cmp.Or(a.check(), a.checkRanks()) },
	// The family's other ops use some of these too.
	Parts: []ops.Handler{preparePart, startPart, advancePart, closeRankPart, fetchPart, storePart},
	Coordinate: func(co ops.Coordinator, a openArgs) (openResult, error) {
		result, err := open(co, a)
		if a.IfRefused == "skip" {
			err = skipIfRefused(err)
		}
		return result, err
	},
}

// lists gives all the lists of caches, the groups before the states.
func (a openArgs) lists() []cacheList {
	return slices.Concat([]cacheList{a.Caches}, a.Groups.Value, a.States.Value)
}

// checkRanks refuses caches that lie in the wrong processes. It passes over processes that are not known yet.
func (a openArgs) checkRanks() error {
	ranks := map[string]int{}
	for i, k := range a.Caches {
		if earlier, taken := ranks[k.Proc]; taken && k.Proc != "" {
			return ops.Mistakef("caches", "ranks %d and %d are both in the process %s, and each needs its own",
				earlier, i, k.Proc)
		}
		ranks[k.Proc] = i
	}
	inSameProcess := func(k, other ops.Ref[ops.Resource]) bool {
		return k.Proc == other.Proc || k.Proc == "" || other.Proc == ""
	}
	for _, list := range a.lists() {
		if !slices.EqualFunc(list, a.Caches, inSameProcess) {
			return ops.Mistakef("", "each list in groups and states needs a cache in each rank's process, in order")
		}
	}
	return nil
}

func open(co ops.Coordinator, a openArgs) (openResult, error) {
	if len(a.Caches) == 0 {
		return openResult{}, ops.Mistakef("caches", "an instance needs at least one cache")
	}
	if err := a.checkRanks(); err != nil {
		return openResult{}, err
	}
	r, _, err := newRouter(co, fetchArgs{})
	if err != nil {
		return openResult{}, err
	}
	ranks, err := a.prepareRanks(co)
	record := &instanceRecord{Role: a.Role, Skips: a.IfRefused == "skip"}
	for _, p := range ranks {
		if p.Rank.ID != 0 {
			record.Ranks = append(record.Ranks, p.Rank.Handle)
		}
	}
	if err == nil {
		err = a.startRanks(r, record, ranks)
	}
	if err != nil {
		// The step may expect this failure, and the caches must not stay busy then.
		_, _ = closeRanks(co, record.Ranks)
		return openResult{}, err
	}

	number := r.newID()
	if r.Instances == nil {
		r.Instances = map[int64]*instanceRecord{}
	}
	r.Instances[number] = record
	held, err := r.store(storeArgs{NewInstance: number})
	return openResult{Self: held.Instance, Version: ranks[0].Version}, err
}

// prepareRanks loads the adapter and its stack in each rank's process.
func (a openArgs) prepareRanks(co ops.Coordinator) (ranks []prepared, err error) {
	adapter, err := a.locate(co)
	if err != nil {
		return nil, err
	}
	co.Aside(loadLimit, func() {
		ranks, err = together(len(a.Caches), func(i int) (prepared, error) {
			args := prepareArgs{Source: adapter}
			for _, list := range a.lists() {
				args.Caches = append(args.Caches, list[i])
			}
			return preparePart.Call(co, a.Caches[i].Proc, args)
		})
	})
	return ranks, err
}

// startRanks has the adapter start the instance, and completes its record.
func (a openArgs) startRanks(r *router, record *instanceRecord, ranks []prepared) error {
	groups := 1 + len(a.Groups.Value)
	if err := checkCaches(ranks, groups); err != nil {
		return err
	}
	first := ranks[0]
	record.SeqLens = first.Geometries[0].SeqLens
	record.Port = r.choosePort(first.Rank.Proc, first.FreePort)
	common := setup{Role: a.Role, Port: record.Port, Expiry: a.Expiry.Seconds(), Groups: groups}
	return lockstep(r.co, record.Ranks, func(rank ops.Ref[*rank]) (turn, error) {
		return startPart.Call(r.co, rank.Proc, startArgs{Rank: rank, Setup: common, Tables: first.Tables})
	}, func(news) {})
}

// checkCaches refuses caches that are not the shards of one model, in order.
func checkCaches(ranks []prepared, groups int) error {
	main := ranks[0].Geometries[0]
	for i, g := range ranks[0].Geometries {
		switch {
		case g.TP*g.PP != int64(len(ranks)) || g.TP != main.TP:
			return ops.Mistakef("caches", "the instance has %d ranks, but a cache's shard has tp %d and pp %d",
				len(ranks), g.TP, g.PP)
		case i < groups && !slices.Equal(g.SeqLens, main.SeqLens):
			return ops.Mistakef("groups", "every group needs the same sequences as caches")
		case i >= groups && !slices.Equal(g.SeqLens, slices.Repeat([]int64{1}, len(main.SeqLens))):
			return ops.Mistakef("states", "each part of a state needs one token for each sequence of caches")
		}
		for number, p := range ranks {
			if shard := p.Geometries[i].Rank; shard != int64(number) {
				return ops.Mistakef("caches", "the cache at index %d is the shard of rank %d", number, shard)
			}
			if p.Geometries[i].sameOnAllRanks() != g.sameOnAllRanks() {
				return ops.Mistakef("caches", "the caches of ranks 0 and %d differ in more than their shards", number)
			}
		}
	}
	return nil
}

// choosePort gives an instance the port of its predecessor in that process, if that is gone, as a restart would.
func (r *router) choosePort(proc string, free int) int {
	port := cmp.Or(r.Ports[proc], free)
	for number, record := range r.Instances {
		if record.Port == port && !r.isGone(number) {
			port = free
		}
	}
	if r.Ports == nil {
		r.Ports = map[string]int{}
	}
	r.Ports[proc] = port
	return port
}
