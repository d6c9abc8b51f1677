package worker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"scenariorunner/ops"
)

// world is a table of things that record their release, and object to a wrong one.
type world struct {
	*table
	t        rapid.TB
	lastID   uint64
	released []string
	// looks counts the questions put to requests, which stands for the table's time.
	looks int
}

type thing struct {
	world    *world
	name     string
	life     ops.Lifetime
	users    []ops.Resource
	gone     bool
	damage   error
	pending  bool
	unseen   error
	resource ops.Resource
}

func (*thing) Kind() ops.Kind { return "thing" }

func (x *thing) Release() error {
	if x.gone {
		x.world.t.Fatalf("%s is released twice", x.name)
	}
	for _, parent := range []ops.Resource{x.life.Within, x.life.Owner} {
		if parent != nil && thingOf(parent).gone {
			x.world.t.Fatalf("%s is released after its parent", x.name)
		}
	}
	for _, user := range x.users {
		if _, isRequest := user.(*request); !thingOf(user).gone && (!isRequest || thingOf(user).pending) {
			x.world.t.Fatalf("%s is released while %s uses it", x.name, thingOf(user).name)
		}
	}
	x.gone, x.world.released = true, append(x.world.released, x.name)
	return x.damage
}

type request struct{ thing }

func (r *request) Active() bool {
	r.world.looks++
	return r.pending
}

func (r *request) Settle(time.Time) error {
	if r.pending {
		return ops.Errorf(ops.Timeout, "pending")
	}
	return r.unseen
}

func thingOf(r ops.Resource) *thing {
	if r, ok := r.(*request); ok {
		return &r.thing
	}
	return r.(*thing)
}

func newWorld(t rapid.TB) *world { return &world{table: newTable(), t: t} }

func (w *world) register(r ops.Resource, name string, life ops.Lifetime) {
	x := thingOf(r)
	x.world, x.name, x.life, x.resource = w, name, life, r
	for _, used := range life.Uses {
		thingOf(used).users = append(thingOf(used).users, r)
	}
	w.lastID++
	w.add(w.lastID, 0, r, life)
}

func (w *world) hold(name string, life ops.Lifetime) *thing {
	x := &thing{}
	w.register(x, name, life)
	return x
}

func (w *world) post(name string, uses ...ops.Resource) *request {
	r := &request{thing{pending: true}}
	w.register(r, name, using(uses...))
	return r
}

func using(resources ...ops.Resource) ops.Lifetime { return ops.Lifetime{Uses: resources} }

func (w *world) round(steps func()) {
	mark := w.lastID
	steps()
	if _, err := w.endRound(mark, ""); err != nil {
		w.t.Fatal(err)
	}
}

// expect checks what has been released since the last call.
func (w *world) expect(names string) {
	w.t.Helper()
	if got := strings.Join(w.released, " "); got != names {
		w.t.Fatalf("released %q, want %q", got, names)
	}
	w.released = nil
}

func (w *world) expectCode(err error, code ops.Code) {
	w.t.Helper()
	if err == nil && code != ops.OK || err != nil && ops.Classify(err).Code != code {
		w.t.Fatalf("got %v, want %s", err, code)
	}
}

func (w *world) finish() {
	w.t.Helper()
	if whole, _, err := w.endCase(); !whole || err != nil || len(w.byID)+len(w.byResource) > 0 {
		w.t.Fatalf("whole: %t, error: %v, left: %d", whole, err, len(w.byID))
	}
}

func TestReleaseEndsPartsFirstOrNothing(t *testing.T) {
	w := newWorld(t)
	buffer := w.hold("buffer", ops.Lifetime{})
	view := w.hold("view", ops.Lifetime{Within: buffer})
	w.hold("inner", ops.Lifetime{Within: view})
	w.hold("other", ops.Lifetime{Within: buffer})
	pin := w.hold("pin", using(view))
	w.expectCode(w.release(buffer), ops.Busy)
	w.expect("")
	w.expectCode(w.release(pin), ops.OK)
	w.expectCode(w.release(buffer), ops.OK)
	w.expect("pin other inner view buffer")
	w.expectCode(w.release(view), ops.Stale)
}

func TestARequestKeepsItsBufferBusyOnlyWhileActive(t *testing.T) {
	w := newWorld(t)
	buffer := w.hold("buffer", ops.Lifetime{})
	send := w.post("send", buffer)
	w.expectCode(w.release(buffer), ops.Busy)
	send.pending = false
	w.expectCode(w.release(buffer), ops.OK)
}

func TestWhatOutlivesARound(t *testing.T) {
	w := newWorld(t)
	manager := w.hold("manager", ops.Lifetime{})
	var pending, failed *request
	w.round(func() {
		w.hold("conn", ops.Lifetime{Owner: manager})
		w.hold("view", ops.Lifetime{Within: manager})
		w.hold("scratch", ops.Lifetime{Owner: w.hold("workspace", ops.Lifetime{})})
		pending, failed = w.post("pending", w.hold("buffer", ops.Lifetime{})), w.post("failed")
		failed.pending, failed.unseen = false, ops.Errorf(ops.Truncated, "too long")
		w.post("done").pending = false
	})
	w.expect("done scratch workspace view")
	pending.pending = false
	culprit, err := w.settle(time.Now())
	if w.expectCode(err, ops.Truncated); culprit.resource != failed {
		t.Errorf("%s is blamed", thingOf(culprit.resource).name)
	}
	w.finish()
	w.expect("failed pending buffer conn manager")
}

func TestWhatLingersForNoReasonMakesNothingBusy(t *testing.T) {
	w := newWorld(t)
	buffer := w.hold("buffer", ops.Lifetime{})
	var send *request
	w.round(func() { send = w.post("send", w.hold("mapping", using(w.hold("pin", using(buffer))))) })
	w.expectCode(w.release(buffer), ops.Busy)
	send.pending = false
	w.expectCode(w.release(buffer), ops.OK)
	w.expect("send mapping pin buffer")
}

func TestARoundIsReleasedWholeDespiteAnError(t *testing.T) {
	w := newWorld(t)
	w.hold("older", ops.Lifetime{})
	corrupted := w.hold("corrupted", ops.Lifetime{})
	corrupted.damage = errors.New("the guard is corrupted")
	if culprit, err := w.endRound(0, ""); err != corrupted.damage || culprit.resource != corrupted {
		t.Errorf("got %v", err)
	}
	w.expect("corrupted older")
}

func TestARequestThatNeverEndsKeepsItsBuffer(t *testing.T) {
	w := newWorld(t)
	w.hold("manager", ops.Lifetime{})
	w.post("send", w.hold("buffer", ops.Lifetime{}))
	if whole, _, err := w.endCase(); whole || err != nil {
		t.Errorf("whole: %t, error: %v", whole, err)
	}
	w.expect("manager")
}

func TestRoundsTakeLevelMemoryAndLinearTime(t *testing.T) {
	const rounds = 100_000
	for _, window := range []int{0, 32, rounds} {
		w := newWorld(t)
		shared := w.hold("shared", ops.Lifetime{})
		var sends []*request
		for i := range rounds {
			w.round(func() {
				sends = append(sends, w.post("send", shared, w.hold("view", ops.Lifetime{Within: shared})))
				if i >= window {
					sends[i-window].pending = false
				}
			})
			root := w.byResource[shared]
			if held := max(len(w.all), len(w.byID), len(w.lingering), len(root.children), len(root.users)); held > 16*(window+2) {
				t.Fatalf("with %d requests pending, the table has a list of %d in round %d", window, held, i)
			}
		}
		if w.looks > 10*rounds {
			t.Errorf("with %d requests pending, %d rounds took %d looks at them", window, rounds, w.looks)
		}
		for _, send := range sends {
			send.pending = false
		}
		w.finish()
	}
}

// The things themselves check that none is released twice, after its parent or while in use.
func TestAnyHistoryReleasesEverythingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		var all, named []*thing
		var marks []int
		pick := func(t *rapid.T) ops.Resource {
			live := slices.DeleteFunc(slices.Clone(named), func(x *thing) bool { return x.gone || x.resource != ops.Resource(x) })
			if len(live) == 0 {
				t.Skip()
			}
			return live[rapid.IntRange(0, len(live)-1).Draw(t, "thing")]
		}
		made := func(x *thing) { all, named = append(all, x), append(named, x) }
		name := func() string { return fmt.Sprint("#", len(all)) }
		t.Repeat(map[string]func(*rapid.T){
			"hold":   func(*rapid.T) { made(w.hold(name(), ops.Lifetime{})) },
			"within": func(t *rapid.T) { made(w.hold(name(), ops.Lifetime{Within: pick(t)})) },
			"owned":  func(t *rapid.T) { made(w.hold(name(), ops.Lifetime{Owner: pick(t)})) },
			"pin":    func(t *rapid.T) { made(w.hold(name(), using(pick(t)))) },
			"post":   func(t *rapid.T) { made(&w.post(name(), pick(t)).thing) },
			"release": func(t *rapid.T) {
				x := pick(t)
				for _, other := range all {
					other.pending = false // Else the table would wait for them.
				}
				if err := w.release(x); err != nil {
					w.expectCode(err, ops.Busy)
				} else if !thingOf(x).gone {
					t.Fatal("it is not released")
				}
			},
			"begin a round": func(*rapid.T) { marks = append(marks, len(all)) },
			"end a round": func(t *rapid.T) {
				if len(marks) == 0 {
					t.Skip()
				}
				mark := marks[len(marks)-1]
				marks, named = marks[:len(marks)-1], slices.DeleteFunc(named, func(x *thing) bool { return slices.Index(all, x) >= mark })
				before := slices.DeleteFunc(slices.Clone(all), func(x *thing) bool { return x.gone || !x.pending && !slices.Contains(named, x) })
				_, err := w.endRound(uint64(mark), "")
				if w.expectCode(err, ops.OK); slices.ContainsFunc(before, func(x *thing) bool { return x.gone }) {
					t.Fatal("the round has released a pending request, or something older")
				}
			},
		})
		for _, x := range all {
			x.pending = false
		}
		if w.finish(); len(w.released) != len(all) {
			t.Fatalf("%d of %d are released", len(w.released), len(all))
		}
	})
}
