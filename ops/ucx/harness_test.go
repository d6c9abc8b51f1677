package ucx

import (
	"errors"
	"os"
	"sync"
	"testing"

	"scenariorunner/native/device"
	"scenariorunner/native/setup/setuptest"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
	"scenariorunner/ops/optest"
)

// direct adds this family's set-up to a case in the test's own process.
type direct struct{ *optest.Local }

var loadUCX = sync.OnceValue(func() error {
	for name, value := range native.DefaultEnv(false) {
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	native.Enable(native.OneSided | native.ActiveMessages)
	var err error
	optest.Lasting(func() { _, err = native.Open("") })
	return err
})

func needUCX(t *testing.T) {
	t.Helper()
	err := loadUCX()
	if errors.Is(err, native.ErrNotFound) {
		setuptest.Lacks(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// bySocket holds the defaults of ucx.open, which a direct call does not fill in.
var bySocket = openArgs{ErrorCallback: true, Bootstrap: socketBootstrap}

func newDirect(t optest.T) *direct { return &direct{optest.NewLocal(t)} }

func try[A, R any](d *direct, op *ops.Spec[A, R], args A) (R, error) {
	return optest.Try(d.Local, op, args)
}

func do[A, R any](d *direct, op *ops.Spec[A, R], args A) R {
	d.Helper()
	return optest.Do(d.Local, op, args)
}

func codeOf(err error) ops.Code {
	if err == nil {
		return ops.OK
	}
	return ops.Classify(err).Code
}

// link connects one manager to another, and gives both ends.
func (d *direct) link(client, server ops.Ref[*manager]) (out, back ops.Ref[*conn]) {
	d.Helper()
	out = do(d, connectOp, connectArgs{From: client, To: peerArg{Manager: ops.Some(server)}}).Self
	do(d, sendOp, sendArgs{Conn: out, Tag: 19, Value: ops.Some(ops.Number{Int: 1}), Wait: true})
	return out, do(d, acceptOp, acceptArgs{Manager: server, Tag: ops.Some[uint64](19)}).Self
}

// pair opens two managers alike, and links them.
func (d *direct) pair(a openArgs) (out, back ops.Ref[*conn]) {
	d.Helper()
	return d.link(do(d, openOp, a).Self, do(d, openOp, a).Self)
}

// buffer gives guarded host memory with bytes of its own.
func (d *direct) buffer(size int64) ops.Opt[ops.Ref[*ops.Buffer]] {
	d.Helper()
	b, err := memory.Alloc(d, memory.Request{Memory: device.Host, Shape: []int64{size}, Guard: 256})
	if err == nil {
		err = memory.Fill(d, b, ops.Fill{})
	}
	if err != nil {
		d.Fatalf("allocate: %v", err)
	}
	return ops.Some(ops.Hold(d, b, ops.Lifetime{}))
}
