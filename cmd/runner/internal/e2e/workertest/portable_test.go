package workertest

import (
	"fmt"
	"testing"
	"time"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

// key is a portable resource, and keyCopy is the copy that other steps get of it.
type (
	key     struct{ text string }
	keyCopy struct{ key }
)

// liveCopies counts the keyCopy values that this process holds, and drainedCopies the calls of their Drain.
var liveCopies, drainedCopies int64

func (*key) Kind() ops.Kind     { return "key" }
func (*key) Release() error     { return nil }
func (k *key) Describe() []byte { return []byte(k.text) }

func (*keyCopy) Kind() ops.Kind { return "key" }

func (c *keyCopy) Restore(description []byte) error {
	c.text = string(description)
	liveCopies++
	return nil
}

func (*keyCopy) Drain(time.Time) error {
	drainedCopies++
	return nil
}

func (*keyCopy) Release() error {
	liveCopies--
	return nil
}

type (
	keyResult struct {
		Self ops.Ref[*key] `result:"self" help:"The key."`
	}
	deriveArgs struct {
		From ops.Ref[*key] `arg:"from" is:"parent" help:"The key that it ends with."`
	}
	readArgs struct {
		Key ops.Ref[*keyCopy] `arg:"key" help:"A key of any process."`
	}
	readResult struct {
		Text    string `result:"text" help:"Its text."`
		Copies  int64  `result:"copies" help:"How many copies this process holds."`
		Drained int64  `result:"drained" help:"How often this process has drained a copy."`
	}
	dropArgs struct {
		Key   ops.Ref[*key] `arg:"key" is:"released" help:"The key."`
		Force bool          `arg:"force" default:"false" is:"force" help:"Tells nobody."`
		Hurry bool          `arg:"hurry" default:"false" help:"Waits for nobody."`
	}
)

var keyOps = []ops.Op{
	&ops.Spec[textArgs, keyResult]{
		Name: "key.make", Help: "Makes a key.",
		Run: func(c ops.Call, a textArgs) (keyResult, error) {
			return keyResult{Self: ops.Hold(c, &key{a.Text}, ops.Lifetime{})}, nil
		},
	},
	&ops.Spec[deriveArgs, keyResult]{
		Name: "key.derive", Help: "Makes a key within another.",
		Run: func(c ops.Call, a deriveArgs) (keyResult, error) {
			return keyResult{Self: ops.Hold(c, &key{}, ops.Lifetime{Within: a.From.Get()})}, nil
		},
	},
	&ops.Spec[readArgs, readResult]{
		Name: "key.read", Help: "Reads a copy.",
		Run: func(_ ops.Call, a readArgs) (readResult, error) {
			return readResult{Text: a.Key.Get().text, Copies: liveCopies, Drained: drainedCopies}, nil
		},
	},
	&ops.Spec[dropArgs, ops.None]{
		Name: "key.drop", Help: "Ends a key.",
		Traits: func(a dropArgs) ops.Traits { return ops.Traits{SkipsDrain: a.Hurry} },
		Run: func(c ops.Call, a dropArgs) (ops.None, error) {
			if a.Force {
				return ops.None{}, c.ForceRelease(a.Key.Get())
			}
			return ops.None{}, c.Release(a.Key.Get())
		},
	},
}

// madeInPeer takes a step to run after the key is made, and the keys of the step that then reads the key.
const madeInPeer = `procs: {peer: {}}
steps:
  - {key.make: {text: a}, proc: peer, as: k}
  - %s
  - {key.read: {key: k}, %s}
`

func TestACopyNeedsNothingOfItsOriginalsProcess(t *testing.T) {
	for _, event := range []string{
		"key.read: {key: k}",
		"proc.kill: {name: peer}",
		"proc.kill: {name: peer, signal: stop}",
		"key.drop: {key: k, force: true}",
	} {
		optest.Pass(t, optest.File(t, fmt.Sprintf(madeInPeer, event, "expect: {text: a, copies: 1}")))
	}
}

func TestACopyIsStaleAfterAPlainRelease(t *testing.T) {
	copiedBefore := fmt.Sprintf(madeInPeer, "steps: [key.read: {key: k}, key.drop: {key: k}]", "error: stale")
	optest.Pass(t, optest.File(t, copiedBefore))

	unexpected := fmt.Sprintf(madeInPeer, "key.drop: {key: k}", "name: late")
	optest.Refuse(t, optest.File(t, unexpected), "test.yaml:5:22", "used after its release")
}

func TestCopiesEndWithTheirOriginalsAndTheirCase(t *testing.T) {
	optest.Pass(t, "-j1", optest.File(t, `matrix: {text: [a, b]}
procs: {peer: {}}
steps:
  - {key.make: {text: $(text)}, proc: peer, as: first}
  - {key.read: {key: first}, expect: {text: $(text), copies: 1}}
  - repeat:
      times: 20
      index: i
      steps:
        - {key.make: {text: $(i)}, proc: peer, as: k}
        - {key.read: {key: k}, expect: {text: $(i), copies: 2}}
`))
}

func TestAReleaseDrainsTheCopiesOfAllItsParts(t *testing.T) {
	const scenario = `procs: {peer: {}}
steps:
  - {key.make: {text: outer}, proc: peer, as: outer}
  - {key.derive: {from: outer}, as: middle}
  - {key.derive: {from: middle}, as: inner}
  - {key.make: {text: apart}, proc: peer, as: apart}
  - key.read: {key: inner}
  - {key.read: {key: apart}, expect: {drained: 0}}
  - key.drop: {%s}
  - {key.read: {key: apart}, expect: {drained: %d}}
`
	for arguments, drained := range map[string]int{
		"key: inner":              1,
		"key: middle":             1,
		"key: outer":              1,
		"key: outer, hurry: true": 0,
		"key: outer, force: true": 0,
	} {
		optest.Pass(t, optest.File(t, fmt.Sprintf(scenario, arguments, drained)))
	}
}
