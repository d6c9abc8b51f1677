package connector

import (
	"scenariorunner/ops"
)

type closeArgs struct {
	Instance ops.Ref[*instance] `arg:"instance" is:"released" help:"The instance."`
}

var closeOp = &ops.Spec[closeArgs, ops.None]{
	Name:   "connector.close",
	Help:   "Shuts an instance down, on those of its ranks that still live.",
	Notes:  "Its requests are cut off, and need no wait.",
	Uses:   usesConnector,
	InMain: true,
	Parts:  []ops.Handler{releasePart},
	Coordinate: func(co ops.Coordinator, a closeArgs) (ops.None, error) {
		handles := fetchArgs{Instances: []ops.Ref[*instance]{a.Instance}}
		err := route(co, handles, func(r *router, numbers []int64) error {
			return r.close(numbers[0])
		})
		if err != nil {
			return ops.None{}, err
		}
		return releasePart.Call(co, mainProc, a)
	},
}

var releasePart = &ops.Part[closeArgs, ops.None]{
	Name: "connector.close/release",
	Run: func(c ops.Call, a closeArgs) (ops.None, error) {
		return ops.None{}, c.Release(a.Instance.Get())
	},
}

func (r *router) close(number int64) error {
	record := r.Instances[number]
	for _, f := range r.Flights {
		f.Seen = f.Seen || f.leg(record.Role).Instance == number
	}
	return r.poll("the instance could be closed, since a rank is frozen", func() (bool, error) {
		return closeRanks(r.co, record.Ranks)
	})
}

// closeRanks closes the ranks that live, unless any of them is away.
func closeRanks(co ops.Coordinator, ranks []ops.Handle) (closed bool, err error) {
	var living []ops.Handle
	for _, handle := range ranks {
		if co.Borrow([]ops.Handle{handle}, func() {}) != ops.Gone {
			living = append(living, handle)
		}
	}
	presence := co.Borrow(living, func() {
		_, err = together(len(living), func(i int) (ops.None, error) {
			return closeRankPart.Call(co, living[i].Proc, ops.Ref[*rank]{Handle: living[i]})
		})
	})
	return presence == ops.Present, err
}
