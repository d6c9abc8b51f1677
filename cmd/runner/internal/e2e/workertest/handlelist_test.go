package workertest

import (
	"strings"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// shelf holds buffers of 1, 2, 3… bytes, which have no memory behind them.
type shelf struct{ count int64 }

func (*shelf) Kind() ops.Kind { return "shelf" }

func (*shelf) Release() error { return nil }

func (s *shelf) ForeseeParts() map[string][]ops.Resource {
	parts := map[string][]ops.Resource{"items": make([]ops.Resource, s.count)}
	if s.count != 1 {
		parts["item"] = nil
	}
	return parts
}

type shelfArgs struct {
	Count int64 `arg:"count" help:"The number of buffers."`
}

type shelfResult struct {
	Self  ops.Ref[*shelf]           `result:"self" help:"The shelf."`
	Items []ops.BufferResult        `result:"items" help:"Its buffers."`
	Item  ops.Opt[ops.BufferResult] `result:"item" help:"Its buffer, if it has only one."`
}

var shelfOp = &ops.Spec[shelfArgs, shelfResult]{
	Name: "test.shelf", Help: "Gives a list of buffers.",
	Foresee: func(args shelfArgs) ops.Resource { return &shelf{count: args.Count} },
	Run: func(c ops.Call, args shelfArgs) (shelfResult, error) {
		s := &shelf{count: args.Count}
		result := shelfResult{Self: ops.Hold(c, s, ops.Lifetime{})}
		for i := range args.Count {
			buffer := &ops.Buffer{Span: device.Span{Size: i + 1}, DType: ops.Uint8}
			result.Items = append(result.Items, ops.HoldBuffer(c, buffer, ops.Lifetime{Within: s}))
		}
		if args.Count == 1 {
			result.Item = ops.Some(result.Items[0])
		}
		return result, nil
	},
}

type sizesArgs struct {
	Of []ops.Ref[*ops.Buffer] `arg:"of" is:"read,single" help:"The buffers."`
}

type sizesResult struct {
	Sizes []int64 `result:"sizes" help:"Their sizes."`
}

var sizesOp = &ops.Spec[sizesArgs, sizesResult]{
	Name: "test.sizes", Help: "Takes a list of buffers.",
	Run: func(_ ops.Call, args sizesArgs) (sizesResult, error) {
		var result sizesResult
		for _, buffer := range args.Of {
			result.Sizes = append(result.Sizes, buffer.Get().Span.Size)
		}
		return result, nil
	},
}

// shelves starts a scenario with a shelf of three buffers in the process `other`. `check` knows
// the shelf's length if the count is foreseenCount, and does not if it is unforeseenCount.
func shelves(count string) string {
	return `name: lists
procs: {other: {}}
steps:
  - {mem.alloc: {size: 3}, as: three}
  - {test.shelf: {count: ` + count + `}, proc: other, as: shelf}
`
}

const (
	foreseenCount   = "3"
	unforeseenCount = "$(three.size)"
)

func TestAListOfHandlesIsTakenInEverySpelling(t *testing.T) {
	const steps = `  - {test.sizes: {of: shelf.items}, expect: {sizes: [1, 2, 3]}}
  - {test.sizes: {of: $(shelf.items)}, expect: {sizes: [1, 2, 3]}}
  - {test.sizes: {of: "shelf.items[1]"}, expect: {sizes: [2]}}
  - {test.sizes: {of: "$(shelf.items[1:])"}, expect: {sizes: [2, 3]}}
  - {test.sizes: {of: ["shelf.items[2]", "shelf.items[0]"]}, expect: {sizes: [3, 1]}}
  - {test.sizes: {of: three}, expect: {sizes: [3]}}
  - {each: {item: $(shelf.items)}, test.sizes: {of: item}, as: bare}
  - {each: {item: $(shelf.items)}, test.sizes: {of: [item, item]}, as: computed}
  - assert: len(bare) == 3 && bare[2].sizes == [3] && computed[1].sizes == [2, 2]
  - let: {renamed: shelf.items}
  - {test.sizes: {of: renamed}, expect: {sizes: [1, 2, 3]}}
  - {each: {size: [5, 6]}, mem.alloc: {size: $(size)}, as: made}
  - {test.sizes: {of: made}, expect: {sizes: [5, 6]}}
  - {test.shelf: {count: 1}, as: small, expect: {item.size: 1}}
  - {test.sizes: {of: small.item}, expect: {sizes: [1]}}
  - proc.kill: {name: other}
  - {test.sizes: {of: shelf.items}, error: stale}
`
	for _, count := range []string{foreseenCount, unforeseenCount} {
		optest.Pass(t, optest.File(t, shelves(count)+steps))
	}
}

func TestCheckKnowsWhereAListLivesAndWhenItEnds(t *testing.T) {
	const killed = "proc.kill: {name: other}\n  - "
	for step, says := range map[string]string{
		`{test.sizes: {of: shelf.items}, proc: main}`:    "lives in the process other",
		`{test.sizes: {of: $(shelf.items)}, proc: main}`: "lives in the process other",
		`test.sizes: {of: [three, "shelf.items[1]"]}`:    "takes the handles of one process",
		killed + `test.sizes: {of: shelf.items}`:         "is used after its release",
		`test.sizes: {of: shelf}`:                        `"shelf" is a shelf`,
		`test.sizes: {of: shelf.itmes}`:                  `no field "itmes"`,
		`{test.shelf: {count: 1}, expect: {items: []}}`:  "expect cannot compare the handles in items",
	} {
		for _, count := range []string{foreseenCount, unforeseenCount} {
			optest.Refuse(t, optest.File(t, shelves(count)+"  - "+step+"\n"), says)
		}
	}
}

func TestAMissingHandleIsNamedAsSoonAsItIsKnown(t *testing.T) {
	for name, says := range map[string]string{
		"shelf.item":     `shelf has no field "item"`,
		"shelf.items[3]": "a list of 3 has no item 3",
	} {
		step := `  - test.sizes: {of: "` + name + "\"}\n"
		optest.Refuse(t, optest.File(t, shelves(foreseenCount)+step), says)

		o := optest.Run(t, "", optest.File(t, shelves(unforeseenCount)+step))
		if len(o.Failed()) != 1 || !strings.Contains(o.Failed()[0].Failure.Message, says) {
			t.Errorf("the run does not say %q:\n%s", says, o.Console)
		}
	}
}

func TestShrinkKeepsTheStepThatMadeAList(t *testing.T) {
	const steps = `  - {mem.alloc: {size: 7}, as: unrelated}
  - {each: {i: [0, 1]}, test.sizes: {of: shelf.items}, as: taken}
  - assert: taken[1].sizes[1] == 0
`
	for _, count := range []string{foreseenCount, unforeseenCount} {
		r := newRunner(t, shelves(count)+steps, "shrink", "--device", "emulated").endWith(0)
		shrunk := r.Console.String()
		if !strings.Contains(shrunk, "test.shelf") || strings.Contains(shrunk, "unrelated") {
			t.Errorf("shrink gives:\n%s", shrunk)
		}
	}
}

func TestATraceNamesTheItemsOfAList(t *testing.T) {
	const steps = `  - test.sizes: {of: shelf.items}
  - test.sizes: {of: three}
`
	trace := newRun(t, shelves(foreseenCount)+steps, "-v").endWith(0).Console.String()
	for _, want := range []string{"{of: [shelf.items[0], shelf.items[1], shelf.items[2]]}", "{of: three}"} {
		if !strings.Contains(trace, want) {
			t.Errorf("the trace lacks %q:\n%s", want, trace)
		}
	}
}
