// Package shrinktest shows that what shrink prints fails with a planted bug, and passes without it.
package shrinktest

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"scenariorunner/engine/cli"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/builtin"
	"scenariorunner/ops/optest"
)

// step is one call of a handler, as a bug sees it.
type step struct {
	ops.Call
	args reflect.Value
	// run calls the real handler. skip gives an empty result in its place.
	run, skip func() (any, error)
}

// buffer gives the buffer in an argument, or an empty one.
func (s step) buffer(field string) *ops.Buffer {
	switch ref := s.args.FieldByName(field).Interface().(type) {
	case ops.Ref[*ops.Buffer]:
		return ref.Get()
	case ops.Opt[ops.Ref[*ops.Buffer]]:
		if ref.Set {
			return ref.Value.Get()
		}
	}
	return &ops.Buffer{}
}

type buggy struct {
	ops.Op
	bug func(step) (any, error)
}

func (b buggy) Handle(c ops.Call, args any) (any, error) {
	return b.bug(step{
		Call: c,
		args: reflect.ValueOf(args).Elem(),
		run:  func() (any, error) { return b.Op.Handle(c, args) },
		skip: func() (any, error) { return reflect.New(b.Signature().Result).Interface(), nil },
	})
}

// in plants a bug in the handler of an op.
func in(name string, bug func(step) (any, error)) func(*cli.Program) {
	return func(p *cli.Program) {
		i := slices.IndexFunc(p.Ops, func(op ops.Op) bool { return op.Signature().Name == name })
		p.Ops[i] = &buggy{p.Ops[i], bug}
	}
}

// hides has an op succeed where it should fail with a code.
func hides(name string, code ops.Code) func(*cli.Program) {
	return in(name, func(s step) (any, error) {
		result, err := s.run()
		if err != nil && ops.Classify(err).Code == code {
			return s.skip()
		}
		return result, err
	})
}

// large is the size from which the bugs of transfers show.
const large = 4096

// afterLargeReceive plants a bug that follows a receive into a large buffer.
func afterLargeReceive(bug func(s step, b *ops.Buffer, length *ops.Opt[int64]) error) func(*cli.Program) {
	return in("ucx.recv", func(s step) (any, error) {
		result, err := s.run()
		if b := s.buffer("Buffer"); err == nil && b.Span.Size >= large && s.args.FieldByName("Wait").Bool() {
			length := reflect.ValueOf(result).Elem().FieldByName("Length")
			err = bug(s, b, length.Addr().Interface().(*ops.Opt[int64]))
		}
		return result, err
	})
}

func flip(s step, b *ops.Buffer, offset int64) error {
	data := make([]byte, 1)
	if err := b.Read(s, offset, data); err != nil {
		return err
	}
	return b.Write(s, offset, []byte{^data[0]})
}

// sent holds the buffers that this worker has sent.
var sent []*ops.Buffer

var bugs = optest.Bugs{
	"idle-copy": in("mem.copy", func(s step) (any, error) {
		if s.buffer("To").Span.Size >= large {
			return s.skip()
		}
		return s.run()
	}),
	"corrupts": afterLargeReceive(func(s step, b *ops.Buffer, length *ops.Opt[int64]) error {
		return flip(s, b, length.Value-1)
	}),
	"spills": afterLargeReceive(func(s step, b *ops.Buffer, length *ops.Opt[int64]) error {
		if length.Value == b.Span.Size {
			return nil
		}
		return b.Write(s, length.Value, make([]byte, b.Span.Size-length.Value))
	}),
	"miscounts": afterLargeReceive(func(_ step, _ *ops.Buffer, length *ops.Opt[int64]) error {
		length.Value--
		return nil
	}),
	"truncates": afterLargeReceive(func(step, *ops.Buffer, *ops.Opt[int64]) error {
		return &ops.Error{Code: ops.Truncated, Message: "too long", Title: "UCX: Message truncated"}
	}),
	"crashes": afterLargeReceive(func(step, *ops.Buffer, *ops.Opt[int64]) error {
		os.Exit(9)
		return nil
	}),
	"loses": in("ucx.send", func(s step) (any, error) {
		if s.buffer("Buffer").Span.Size >= large {
			return s.skip()
		}
		return s.run()
	}),
	"stays-busy": func(p *cli.Program) {
		in("ucx.send", func(s step) (any, error) {
			sent = append(sent, s.buffer("Buffer"))
			return s.run()
		})(p)
		in("mem.free", func(s step) (any, error) {
			if slices.Contains(sent, s.buffer("Buffer")) {
				return nil, ops.Errorf(ops.Busy, "the %s is in use by a %s", "buffer", "request")
			}
			return s.run()
		})(p)
	},
	"hides-loss":       hides("ucx.wait", ops.PeerLost),
	"hides-busy":       hides("mem.free", ops.Busy),
	"hides-cancel":     hides("ucx.wait", ops.Canceled),
	"hides-truncation": hides("ucx.recv", ops.Truncated),
	"blind-probe":      in("ucx.probe", func(s step) (any, error) { return s.skip() }),
	"lazy-stamp":       in("user.stamp", func(s step) (any, error) { return s.skip() }),
}

// ink is what user.stamp writes in this worker.
var ink byte

// userOps declare no effects.
func userOps() []ops.Op {
	type stampArgs struct {
		From ops.Ref[*ops.Buffer] `arg:"from" help:"Despite its name, the buffer that is written."`
	}
	return []ops.Op{
		&ops.Spec[ops.None, ops.None]{Name: "user.ink", Run: func(ops.Call, ops.None) (ops.None, error) {
			ink = 7
			return ops.None{}, nil
		}},
		&ops.Spec[stampArgs, ops.None]{Name: "user.stamp", Run: func(c ops.Call, a stampArgs) (ops.None, error) {
			return ops.None{}, a.From.Get().Write(c, 0, slices.Repeat([]byte{ink}, int(a.From.Get().Span.Size)))
		}},
	}
}

func TestMain(m *testing.M) {
	setuptest.UseNIXL()
	all := maps.Clone(bugs)
	for name, crash := range crashes {
		all[name] = crash.plant
	}
	maps.Copy(all, stoppers())
	maps.Copy(all, delayedBugs)
	optest.Main(m, cli.Program{Ops: append(builtin.Ops(), userOps()...)}, all)
}
