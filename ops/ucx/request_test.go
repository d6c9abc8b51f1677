package ucx

import (
	"regexp"
	"testing"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

const (
	// rendezvous is a size that no UCX sends before it is received.
	rendezvous = 4 << 20
	brief      = 30 * time.Millisecond
)

func wantError(t *testing.T, err error, code ops.Code, message string) {
	t.Helper()
	if codeOf(err) != code || !regexp.MustCompile(message).MatchString(err.Error()) {
		t.Errorf("got %s: %v\nwant %s: %s", codeOf(err), err, code, message)
	}
}

func TestTimeoutExplainsItself(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	out, back := d.pair(bySocket)
	for _, tag := range []uint64{0x74, 0x73} {
		do(d, sendOp, sendArgs{Conn: out, Tag: tag, Value: ops.Some(ops.Number{Int: 1})})
		do(d, probeOp, probeArgs{Conn: back, Tag: tag, Wait: true})
	}
	do(d, sendOp, sendArgs{Conn: back, Tag: 1, Buffer: d.buffer(rendezvous)})
	for range 5 {
		do(d, recvOp, recvArgs{Conn: back, Tag: 0x20, Mask: ops.Some[uint64](0xf0)})
	}

	d.Timeout = brief
	_, err := try(d, recvOp, recvArgs{Conn: back, Tag: 0x75, Wait: true})
	wantError(t, err, ops.Timeout, `^waiting for tag 0x75 on connection 1 \(peer 127.0.0.1:\d+\); `+
		`0x74 is here, unmatched \(8 bytes\); `+
		`also pending: a send of 4194304 bytes with tag 0x1 on .*, tag 0x20 under mask 0xf0 on .*, and 2 more$`)
	server := ops.Hold(d, back.Get().manager, ops.Lifetime{})
	_, err = try(d, acceptOp, acceptArgs{Manager: server, Tag: ops.Some[uint64](19)})
	wantError(t, err, ops.Timeout, `^waiting for tag 0x13 from any peer; 0x74 is here on connection 1`)
	_, err = try(d, probeOp, probeArgs{Conn: back, Tag: 9, Wait: true})
	wantError(t, err, ops.Timeout, `^waiting for tag 0x9 on connection 1.*; 0x74 is here`)
	_, err = try(d, waitOp, waitArgs{Conn: ops.Some(back)})
	wantError(t, err, ops.Timeout,
		`^waiting for a send of 4194304 bytes .*; a large send ends only when the peer receives it`)
}

func TestUnseenEndsAreSettled(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	out, back := d.pair(bySocket)
	settle := func(r ops.Ref[*request]) ops.Code { return codeOf(r.Get().Settle(time.Now().Add(brief))) }
	expect := func(what string, got, want ops.Code) {
		t.Helper()
		if got != want {
			t.Errorf("%s: %s; want %s", what, got, want)
		}
	}

	tooShort := do(d, recvOp, recvArgs{Conn: back, Tag: 1, Buffer: d.buffer(4)}).Self.Value
	do(d, sendOp, sendArgs{Conn: out, Tag: 1, Value: ops.Some(ops.Number{Int: 1})})
	expect("an error that nobody saw", codeOf(tooShort.Get().Settle(d.Deadline())), ops.Truncated)
	do(d, testOp, requestArgs{tooShort})
	expect("after ucx.test", settle(tooShort), ops.Truncated)

	unmatched := do(d, recvOp, recvArgs{Conn: back, Tag: 2}).Self.Value
	d.Timeout = brief
	_, err := try(d, waitOp, waitArgs{Conn: ops.Some(back)})
	expect("the connection's oldest failure", codeOf(err), ops.Truncated)
	expect("after ucx.wait", settle(tooShort), ops.OK)
	expect("a request that the wait did not report", settle(unmatched), ops.Timeout)
	d.Timeout = time.Minute
	do(d, closeOp, closeArgs{Conn: ops.Some(back)})
	expect("after a close by flush", settle(unmatched), ops.Canceled)

	sending := do(d, sendOp, sendArgs{Conn: out, Tag: 3, Buffer: d.buffer(rendezvous)}).Self
	do(d, cancelOp, cancelArgs{sending})
	expect("after a cancel", settle(sending), ops.OK)
	if !sending.Get().Active() {
		t.Error("a cancel ended a send")
	}
	if err := d.Release(sending.Get()); err != nil || sending.Get().Active() {
		t.Errorf("a released request may still use its buffer: %v", err)
	}
}

// A transfer that never ends must not trip UCX's assertions when the case is cleared away.
func TestUnfinishedTransfersAreReleased(t *testing.T) {
	needUCX(t)
	for _, bootstrap := range []string{socketBootstrap, "listener"} {
		for _, modes := range []struct{ errors, closing string }{
			{"none", "flush"}, {"peer", "flush"}, {"peer", "force"},
		} {
			t.Run(bootstrap+"/"+modes.errors+"/"+modes.closing, func(t *testing.T) {
				d := newDirect(t)
				out, back := d.pair(openArgs{ErrorCallback: true, Bootstrap: bootstrap, ErrorMode: modes.errors})
				first := do(d, sendOp, sendArgs{Conn: out, Tag: 1, Buffer: d.buffer(rendezvous)}).Self
				second := do(d, sendOp, sendArgs{Conn: out, Tag: 2, Buffer: d.buffer(rendezvous)}).Self
				do(d, probeOp, probeArgs{Conn: back, Tag: 2, Wait: true})
				do(d, closeOp, closeArgs{Conn: ops.Some(out), Mode: modes.closing})
				receive := do(d, recvOp, recvArgs{Conn: back, Tag: 1, Buffer: d.buffer(rendezvous)}).Self.Value
				d.Must(d.End())
				for _, r := range []*request{first.Get(), second.Get(), receive.Get()} {
					if r.Active() {
						t.Errorf("%v is active after its release", r)
					}
				}
			})
		}
	}
}

func TestAcceptPassesOverAClosedConnection(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	server := do(d, openOp, bySocket).Self
	closedOut, closedBack := d.link(do(d, openOp, bySocket).Self, server)
	out, back := d.link(do(d, openOp, bySocket).Self, server)
	do(d, sendOp, sendArgs{Conn: closedOut, Tag: 1, Value: ops.Some(ops.Number{Int: 1})})
	do(d, probeOp, probeArgs{Conn: closedBack, Tag: 1, Wait: true})
	do(d, closeOp, closeArgs{Conn: ops.Some(closedBack)})
	do(d, sendOp, sendArgs{Conn: out, Tag: 1, Value: ops.Some(ops.Number{Int: 2})})
	got := do(d, acceptOp, acceptArgs{Manager: server, Tag: ops.Some[uint64](1)})
	if got.Self.Get() != back.Get() || got.Value.Value.Int != 2 {
		t.Errorf("accepted %+v", got)
	}
}

// realGPU claims to be a real GPU, and can do nothing.
type realGPU struct{ device.Device }

func (realGPU) Emulated() bool { return false }

func TestGPUMemoryNeverReachesAUCXWithoutCUDA(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	d.On = realGPU{}
	out, back := d.pair(bySocket)
	if out.Get().manager.library.Info().CUDA {
		t.Skip("this UCX can send GPU memory")
	}
	// Touching this address would crash.
	unmapped := device.Span{Address: 8, Size: 8, Memory: device.Global}
	buffer := ops.Some(ops.Hold(d, &ops.Buffer{Span: unmapped}, ops.Lifetime{}))
	_, sendErr := try(d, sendOp, sendArgs{Conn: out, Buffer: buffer})
	_, recvErr := try(d, recvOp, recvArgs{Conn: back, Buffer: buffer})
	_, benchErr := try(d, benchOp, benchArgs{From: out, To: back, Size: 8, Memory: device.Global})
	for _, err := range []error{sendErr, recvErr, benchErr} {
		if err == nil || !ops.Classify(err).Lacking {
			t.Errorf("got %v; want a cause to skip", err)
		}
	}
}

func TestClosingTheReceiverDoesNotCompleteASend(t *testing.T) {
	needUCX(t)
	for _, mode := range []string{"none", "peer"} {
		d := newDirect(t)
		out, back := d.pair(openArgs{ErrorCallback: true, Bootstrap: socketBootstrap, ErrorMode: mode})
		sending := do(d, sendOp, sendArgs{Conn: out, Tag: 1, Buffer: d.buffer(rendezvous)}).Self
		do(d, probeOp, probeArgs{Conn: back, Tag: 1, Wait: true})
		do(d, closeOp, closeArgs{Manager: ops.Some(ops.Hold(d, back.Get().manager, ops.Lifetime{}))})
		d.Timeout = brief
		_, err := try(d, waitOp, waitArgs{Request: ops.Some(sending)})
		if codeOf(err) != ops.Timeout && codeOf(err) != ops.PeerLost {
			t.Errorf("error_mode %s: a send that nobody received gave %v", mode, err)
		}
	}
}
