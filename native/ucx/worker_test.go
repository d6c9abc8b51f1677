package ucx

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"os"
	"testing"
	"time"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
)

const exact = ^uint64(0)

// patient gives a context that ends only if a test hangs.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func newWorker(t *testing.T, peerErrors bool) *Worker {
	t.Helper()
	w, err := open(t).NewWorker(Options{PeerErrors: peerErrors})
	if err != nil {
		t.Fatal(err)
	}
	ctx := patient(t)
	t.Cleanup(func() { w.Close(ctx) })
	return w
}

func connect(t *testing.T, from, to *Worker) *Endpoint {
	t.Helper()
	e, err := from.Connect(to.Address())
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// seeded gives a buffer, which outlasts the workers that are made after it.
func seeded(t *testing.T, size int64, seed uint64) device.Span {
	t.Helper()
	s, err := host.Alloc(size)
	if err == nil {
		err = host.Fill(s, device.Pattern{Kind: device.Seeded, Value: seed})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Free(s) })
	return s
}

// finish waits for the request, which must end with that error.
func finish(t *testing.T, r *Request, want error) Outcome {
	t.Helper()
	o, ended := r.Wait(patient(t))
	if !ended || o.Err != want {
		t.Fatalf("ended: %v, with %v; want %v", ended, o.Err, want)
	}
	return o
}

func TestMessageThatCameFirstKeepsItsLengthAndTag(t *testing.T) {
	for _, size := range []int64{0, 8, 4 << 20} {
		sent, got := seeded(t, size, 1), seeded(t, size+1, 2)
		a, b := newWorker(t, false), newWorker(t, false)
		sending := connect(t, a, b).Send(Data{Span: sent}, 0x74)
		want := Message{Tag: 0x74, Length: size}
		if m, found := b.AwaitMessage(patient(t), 0, 0); !found || m != want {
			t.Fatalf("probe found %v, %+v", found, m)
		}
		outcome := finish(t, b.Receive(Data{Span: got}, 0x70, 0xf0), nil)
		if outcome.Message != want || !bytes.HasPrefix(host.Bytes(got), host.Bytes(sent)) {
			t.Errorf("received %+v, or the wrong bytes; want %+v", outcome.Message, want)
		}
		finish(t, sending, nil)
	}
}

func TestCloseEndsEverything(t *testing.T) {
	sent := seeded(t, 4<<20, 1)
	a, b := newWorker(t, false), newWorker(t, false)
	e := connect(t, a, b)
	requests := []*Request{e.Send(Data{Span: sent}, 1), a.Receive(Data{Bytes: make([]byte, 8)}, 2, exact)}
	b.AwaitMessage(patient(t), 1, exact)
	a.Close(patient(t))
	for _, r := range append(requests, e.Send(Data{}, 1), e.Flush(), a.Receive(Data{}, 1, exact)) {
		r.Cancel()
		if o, ended := r.Test(); !ended || o.Err != Canceled {
			t.Errorf("after the close: ended %v, with %v", ended, o.Err)
		}
	}
	if _, err := a.Connect(b.Address()); err != Canceled {
		t.Errorf("a closed worker connected: %v", err)
	}
}

func TestListenerCarriesAStream(t *testing.T) {
	server, client := newWorker(t, true), newWorker(t, true)
	loopback := netip.MustParseAddr("127.0.0.1")
	port, err := server.Listen(netip.AddrPortFrom(loopback, 0))
	if err != nil {
		t.Fatal(err)
	}
	out, err := client.Dial(netip.AddrPortFrom(loopback, port))
	if err != nil {
		t.Fatal(err)
	}
	back, err := server.Accept(patient(t))
	if err == nil {
		err = out.AwaitWireUp(patient(t))
	}
	if err != nil {
		t.Fatal(err)
	}
	out.Write([]byte("hello"))
	if data, err := back.Read(patient(t)); string(data) != "hello" {
		t.Fatalf("read %q, %v", data, err)
	}
	out.Close(patient(t), false)
	var status Status
	if _, err := back.Read(patient(t)); !errors.As(err, &status) || !status.PeerLost() {
		t.Errorf("a read after the peer's close gave %v", err)
	}
}

func TestLoopWithoutAPeerEndsAtItsDeadline(t *testing.T) {
	buffer := seeded(t, 8, 1)
	e := connect(t, newWorker(t, false), newWorker(t, false))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := e.Run(ctx, Loop{Send: buffer, Receive: buffer, Leads: true, Count: 1})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWorkersLeaveNoDescriptors(t *testing.T) {
	cycle := func() int {
		a, b := newWorker(t, false), newWorker(t, false)
		connect(t, a, b).Send(Data{Bytes: []byte("x")}, 1)
		b.AwaitMessage(patient(t), 1, exact)
		a.Close(patient(t))
		b.Close(patient(t))
		descriptors, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(descriptors)
	}
	first := cycle()
	for range 5 {
		if now := cycle(); now > first {
			t.Fatalf("%d descriptors became %d", first, now)
		}
	}
}
