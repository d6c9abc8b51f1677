package export_test

import "scenariorunner/ops"

// key is a portable resource that may lie within another key, and keyCopy is a copy of a key.
type (
	key     struct{ _ byte }
	keyCopy struct{ _ byte }
)

func (*key) Kind() ops.Kind   { return "key" }
func (*key) Release() error   { return nil }
func (*key) Describe() []byte { return []byte("key") }

func (*keyCopy) Kind() ops.Kind       { return "key" }
func (*keyCopy) Release() error       { return nil }
func (*keyCopy) Restore([]byte) error { return nil }

type makeKeyArgs struct {
	Within ops.Opt[ops.Ref[*key]] `arg:"within" is:"parent,read" help:"The key with which the new key ends."`
}

type makeKeyResult struct {
	Self ops.Ref[*key] `result:"self" help:"The key."`
}

type useKeyArgs struct {
	Key ops.Ref[*key] `arg:"key" is:"read" help:"The key."`
}

type copyKeyArgs struct {
	Key ops.Ref[*keyCopy] `arg:"key" is:"read" help:"A key of any process."`
}

type dropKeyArgs struct {
	Key   ops.Ref[*key] `arg:"key" is:"released" help:"The key."`
	Force bool          `arg:"force" default:"false" is:"force" help:"Whether to release it by force."`
}

func makeKey(c ops.Call, a makeKeyArgs) (makeKeyResult, error) {
	var ties ops.Lifetime
	if a.Within.Set {
		ties.Within = a.Within.Value.Get()
	}
	return makeKeyResult{Self: ops.Hold(c, &key{}, ties)}, nil
}

func exportMakeKey(c ops.CWriter, a makeKeyArgs) error {
	made := c.Declare(ops.CHandle{Type: "int", Shared: true, On: a.Within.Value.Handle})
	c.Do(made, "*%v = 1;", made)
	return nil
}

func dropKey(c ops.Call, a dropKeyArgs) (ops.None, error) {
	if a.Force {
		return ops.None{}, c.ForceRelease(a.Key.Get())
	}
	return ops.None{}, c.Release(a.Key.Get())
}

func doNothing[A any](ops.Call, A) (ops.None, error) { return ops.None{}, nil }

func exportNothing[A any](ops.CWriter, A) error { return nil }

// keyOps is a family that does nothing but make, take and release handles.
var keyOps = []ops.Op{
	&ops.Spec[makeKeyArgs, makeKeyResult]{Name: "key.make", Help: "Makes a key.", Run: makeKey, Export: exportMakeKey},
	&ops.Spec[useKeyArgs, ops.None]{
		Name: "key.use", Help: "Takes a key itself.", Run: doNothing[useKeyArgs], Export: exportNothing[useKeyArgs],
	},
	&ops.Spec[copyKeyArgs, ops.None]{
		Name: "key.copy", Help: "Takes a copy.", Run: doNothing[copyKeyArgs], Export: exportNothing[copyKeyArgs],
	},
	&ops.Spec[dropKeyArgs, ops.None]{
		Name: "key.drop", Help: "Releases a key.", Run: dropKey, Export: exportNothing[dropKeyArgs],
	},
}
