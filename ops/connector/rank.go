package connector

import (
	"net"
	"slices"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/rdma"
)

// This file holds the parts that run in a rank's process.

// rank is one process's share of an instance.
type rank struct {
	host
	// caches holds the cache of each group of layers, and then of each part of a state.
	caches []ops.PagedCache
}

// Kind implements [ops.Resource].
func (*rank) Kind() ops.Kind { return "connector rank" }

// Release implements [ops.Resource]. Python closes the adapter's rank when it lets go of the host.
func (r *rank) Release() error { return r.object.Release() }

type prepareArgs struct {
	Source source
	Caches []ops.Ref[ops.Resource]
}

// prepared is a rank whose adapter has imported its stack.
type prepared struct {
	Rank    ops.Ref[*rank]
	Version string
	// FreePort is a port of loopback on which nothing listens.
	FreePort int
	// Geometries and Tables have an item for each cache.
	Geometries []geometry
	Tables     []ops.BlockTable
}

var preparePart = &ops.Part[prepareArgs, prepared]{Name: "connector.open/prepare", Waits: true, Run: prepare}

func prepare(c ops.Call, a prepareArgs) (p prepared, err error) {
	r := &rank{}
	var life ops.Lifetime
	for _, ref := range a.Caches {
		k, err := servable(ref.Get())
		if err != nil {
			return p, err
		}
		t, err := k.ReadTable(c)
		if err != nil {
			return p, err
		}
		r.caches = append(r.caches, k)
		life.Uses = append(life.Uses, ref.Get())
		p.Geometries = append(p.Geometries, geometryOf(k))
		p.Tables = append(p.Tables, t)
	}
	if r.host, err = a.Source.load(c); err != nil {
		return p, err
	}
	p.Rank = ops.Hold(c, r, life)

	onGPU := c.Settings().OnGPU && !r.caches[0].Pools()[0].Span.Memory.OnHost()
	if err := r.ask(c, "load", map[string]bool{"on_gpu": onGPU}, &p.Version); err != nil {
		_ = c.Release(r) // Nothing uses it yet.
		return p, err
	}
	p.FreePort, err = freePort()
	return p, err
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// setup holds the fields of Python's class Setup that are the same on all ranks.
type setup struct {
	Role   side    `json:"role"`
	Port   int     `json:"port"`
	Expiry float64 `json:"expiry"`
	// Groups counts the caches that are not parts of a state.
	Groups int `json:"groups"`
}

// loadLimit is the time for importing a stack, which many ranks may do at once on few cores.
const loadLimit = 10 * time.Minute

type startArgs struct {
	Rank   ops.Ref[*rank]
	Setup  setup
	Tables []ops.BlockTable
}

// startPart makes the adapter's rank, and begins its start.
var startPart = &ops.Part[startArgs, turn]{
	Name:  "connector.open/start",
	Waits: true,
	Run: func(c ops.Call, a startArgs) (t turn, err error) {
		rdma.NoteHiddenTransports(c)
		r := a.Rank.Get()
		var geometries []geometry
		var pools []any
		for i, k := range r.caches {
			// A serving stack has one table for all ranks of an instance, but each shuffled cache draws its own.
			if err := k.AdoptTable(c, a.Tables[i]); err != nil {
				return t, err
			}
			geometries = append(geometries, geometryOf(k))
			pools = append(pools, asBytes(k.Pools()))
		}
		number := r.caches[0].Geometry().Rank
		request := map[string]any{"setup": a.Setup, "rank": number, "caches": geometries, "tables": a.Tables}
		err = r.ask(c, "start", request, &t, pools...)
		return t, err
	},
}

func asBytes(pools []*ops.Buffer) []any {
	views := make([]any, len(pools))
	for i, pool := range pools {
		views[i] = &ops.Buffer{Span: pool.Span, DType: ops.Uint8, Shape: []int64{pool.Span.Size}}
	}
	return views
}

// order tells the ranks of an instance to take a request, or to abort it.
type order struct {
	ID           int64  `json:"id"`
	Abort        bool   `json:"abort"`
	Seq          int64  `json:"seq"`
	CachedTokens int64  `json:"cached_tokens"`
	Ticket       string `json:"ticket"`
	// Blocks has the sequence's row of each cache's table. The rank fills it in.
	Blocks [][]int32 `json:"blocks"`
}

// turn is a rank's answer when its adapter has ended a step, or has come to a yield within it.
type turn struct {
	// Yielded is the pickle that goes to all ranks, or "" at the step's end.
	Yielded string
	News    []news
}

// news is something that an adapter has reported of a request.
type news struct {
	ID          int64
	Event, Text string
}

type advanceArgs struct {
	Rank ops.Ref[*rank]
	// Gathered holds what each rank has yielded, to go on with a step. Without it, the rank takes the orders,
	// and then begins a step unless OrdersOnly is set.
	Gathered   []string
	Orders     []order
	OrdersOnly bool
}

var advancePart = &ops.Part[advanceArgs, turn]{
	Name:  "connector/advance",
	Waits: true,
	Run: func(c ops.Call, a advanceArgs) (turn, error) {
		r := a.Rank.Get()
		t, err := r.advance(c, a)
		if slices.ContainsFunc(t.News, func(n news) bool { return n.Event == "arrived" }) {
			for _, k := range r.caches {
				k.NoteArrival()
			}
		}
		return t, err
	},
}

func (r *rank) advance(c ops.Call, a advanceArgs) (t turn, err error) {
	if a.Gathered != nil {
		err = r.ask(c, "resume", map[string]any{"gathered": a.Gathered}, &t)
		return t, err
	}
	orders, err := r.withBlocks(c, a.Orders)
	if err == nil {
		err = r.ask(c, "step", map[string]any{"orders": orders, "orders_only": a.OrdersOnly}, &t)
	}
	return t, err
}

// withBlocks fills in the blocks of each order, from the tables as they are now.
func (r *rank) withBlocks(c ops.Call, orders []order) ([]order, error) {
	if len(orders) == 0 {
		return []order{}, nil
	}
	for _, k := range r.caches {
		t, err := k.ReadTable(c)
		if err != nil {
			return nil, err
		}
		for i := range orders {
			orders[i].Blocks = append(orders[i].Blocks, t[orders[i].Seq])
		}
	}
	return orders, nil
}

var closeRankPart = &ops.Part[ops.Ref[*rank], ops.None]{
	Name:  "connector.close/rank",
	Waits: true,
	Run: func(c ops.Call, r ops.Ref[*rank]) (ops.None, error) {
		if err := r.Get().ask(c, "close", struct{}{}, nil); err != nil {
			return ops.None{}, err
		}
		return ops.None{}, c.Release(r.Get())
	},
}
