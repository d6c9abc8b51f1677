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
	// looks counts the calls of Active, which stands for the table's time.
	looks int
}

// thing is a resource of a world.
type thing struct {
	world *world
	name  string
	life  ops.Lifetime
	users []ops.Resource
	gone  bool
	// damage is the error of its release.
	damage error
	// pending and unseen are the state of a request: under way, or ended with an error that no step has seen.
	pending bool
	unseen  error
	// resource is the thing itself, or the request around it.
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
		_, isRequest := user.(*request)
		finished := isRequest && !thingOf(user).pending
		if !thingOf(user).gone && !finished {
			x.world.t.Fatalf("%s is released while %s uses it", x.name, thingOf(user).name)
		}
	}
	x.gone = true
	x.world.released = append(x.world.released, x.name)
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
	x.world = w
	x.name = name
	x.life = life
	x.resource = r
	for _, used := range life.Uses {
		thingOf(used).users = append(thingOf(used).users, r)
	}
	w.lastID++
	w.add(w.lastID, Site{}, r, life)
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
	got := ops.OK
	if err != nil {
		got = ops.Classify(err).Code
	}
	if got != code {
		w.t.Fatalf("got %v, want %s", err, code)
	}
}

func (w *world) finish() {
	w.t.Helper()
	if releasedAll, _, err := w.endCase(); !releasedAll || err != nil || len(w.byID)+len(w.byResource) > 0 {
		w.t.Fatalf("released all: %t, error: %v, left: %d", releasedAll, err, len(w.byID))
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
		pending = w.post("pending", w.hold("buffer", ops.Lifetime{}))
		failed = w.post("failed")
		failed.pending = false
		failed.unseen = ops.Errorf(ops.Truncated, "too long")
		w.post("done").pending = false
	})
	w.expect("done scratch workspace view")
	pending.pending = false
	culprit, err := w.settle(time.Now())
	w.expectCode(err, ops.Truncated)
	if culprit.resource != failed {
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
	if releasedAll, _, err := w.endCase(); releasedAll || err != nil {
		t.Errorf("released all: %t, error: %v", releasedAll, err)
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
			held := max(len(w.all), len(w.byID), len(w.lingering), len(root.users))
			if held > 16*(window+2) {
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

// history is a random series of steps and rounds in a world.
type history struct {
	*world
	// things holds every thing in the order of creation, and named those whose round has not ended.
	things, named []*thing
	// marks holds, for each round under way, how many things there were when it began.
	marks []int
}

// pick draws a thing that a step could take. Requests are left out.
func (h *history) pick(t *rapid.T) ops.Resource {
	unfit := func(x *thing) bool { return x.gone || x.resource != ops.Resource(x) }
	live := slices.DeleteFunc(slices.Clone(h.named), unfit)
	if len(live) == 0 {
		t.Skip()
	}
	return live[rapid.IntRange(0, len(live)-1).Draw(t, "thing")]
}

func (h *history) nextName() string { return fmt.Sprint("#", len(h.things)) }

func (h *history) note(x *thing) {
	h.things = append(h.things, x)
	h.named = append(h.named, x)
}

func (h *history) make(life ops.Lifetime) { h.note(h.hold(h.nextName(), life)) }

func (h *history) finishRequests() {
	for _, x := range h.things {
		x.pending = false
	}
}

func (h *history) releaseAny(t *rapid.T) {
	x := h.pick(t)
	h.finishRequests() // Otherwise the table would wait for them.
	if err := h.release(x); err != nil {
		h.expectCode(err, ops.Busy)
	} else if !thingOf(x).gone {
		t.Fatal("it is not released")
	}
}

func (h *history) endInnermostRound(t *rapid.T) {
	if len(h.marks) == 0 {
		t.Skip()
	}
	mark := h.marks[len(h.marks)-1]
	h.marks = h.marks[:len(h.marks)-1]
	h.named = slices.DeleteFunc(h.named, func(x *thing) bool { return slices.Index(h.things, x) >= mark })
	var mustStay []*thing
	for _, x := range h.things {
		if !x.gone && (x.pending || slices.Contains(h.named, x)) {
			mustStay = append(mustStay, x)
		}
	}

	_, err := h.endRound(uint64(mark), "")
	h.expectCode(err, ops.OK)
	if slices.ContainsFunc(mustStay, func(x *thing) bool { return x.gone }) {
		t.Fatal("the round has released a pending request, or something older")
	}
}

// The things themselves check that none is released twice, after its parent or while in use.
func TestAnyHistoryReleasesEverythingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := &history{world: newWorld(t)}
		t.Repeat(map[string]func(*rapid.T){
			"hold":          func(*rapid.T) { h.make(ops.Lifetime{}) },
			"within":        func(t *rapid.T) { h.make(ops.Lifetime{Within: h.pick(t)}) },
			"owned":         func(t *rapid.T) { h.make(ops.Lifetime{Owner: h.pick(t)}) },
			"pin":           func(t *rapid.T) { h.make(using(h.pick(t))) },
			"post":          func(t *rapid.T) { h.note(&h.post(h.nextName(), h.pick(t)).thing) },
			"release":       h.releaseAny,
			"begin a round": func(*rapid.T) { h.marks = append(h.marks, len(h.things)) },
			"end a round":   h.endInnermostRound,
		})
		h.finishRequests()
		h.finish()
		if len(h.released) != len(h.things) {
			t.Fatalf("%d of %d are released", len(h.released), len(h.things))
		}
	})
}
