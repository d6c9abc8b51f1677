package ucx

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"

	"scenariorunner/ops"
)

func (d *direct) connectTo(from ops.Ref[*manager], address string) (connectResult, error) {
	return try(d, connectOp, connectArgs{From: from, To: peerArg{Address: ops.Some(ops.Address(address))}})
}

func TestManagerOutlastsStrangers(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	server := do(d, openOp, bySocket).Self
	words := [][]byte{
		nil,
		[]byte("GET / HTTP/1.1\r\n\r\n"),
		[]byte("runrucx\x01"),
		bytes.Repeat([]byte{0xff}, 4096),
		server.Get().worker.Address(),
	}
	for i := range 300 {
		stranger, err := net.Dial("tcp", server.Get().Addresses[0].String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = stranger.Close() })
		_, _ = stranger.Write(words[i%len(words)])
	}
	_, back := d.link(do(d, openOp, bySocket).Self, server)
	if back.Get().id != 1 || len(server.Get().connections()) != 1 {
		t.Errorf("a stranger was given a connection: %v", server.Get().connections())
	}
}

func TestConnectToSomethingElse(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	client := do(d, openOp, bySocket).Self
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() {
		if c, err := listener.Accept(); err == nil {
			_, _ = c.Write([]byte("SSH-2.0-OpenSSH_9.2\r\n"))
			_, _ = io.Copy(io.Discard, c)
			_ = c.Close()
		}
	}()
	_, err = d.connectTo(client, listener.Addr().String())
	wantError(t, err, ops.Unreachable, "not a manager")

	other := do(d, openOp, openArgs{ErrorCallback: true, Bootstrap: "listener"}).Self
	_, err = try(d, connectOp, connectArgs{From: client, To: peerArg{Manager: ops.Some(other)}})
	wantError(t, err, ops.Invalid, "must agree")
	_, err = d.connectTo(other, "[::1]:1")
	wantError(t, err, ops.Unsupported, "UCX_TCP_AF_PRIO")
	for _, address := range []string{"127.0.0.1", "::1:80", "127.0.0.1:65536", "127.0.0.1:http"} {
		if _, err := d.connectTo(client, address); err == nil || !ops.Classify(err).Mistake {
			t.Errorf("%s gave %v; want a mistake", address, err)
		}
	}

	d.Timeout = brief
	_, err = d.connectTo(client, listener.Addr().String())
	wantError(t, err, ops.Timeout, "to answer")
}

func TestPeerIsKnownUnderEveryAddress(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	open := func(listen ops.Address) ops.Ref[*manager] {
		args := bySocket
		args.Listen = ops.Some(listen)
		return do(d, openOp, args).Self
	}
	client := open("127.0.0.1:0")
	server := open("localhost:0")
	bystander := open("127.0.0.1:0")
	// The server advertises first an address that leads to another manager.
	actual := server.Get().Addresses[0]
	server.Get().Addresses = []netip.AddrPort{bystander.Get().Addresses[0], actual}
	out, _ := d.link(client, server)
	again, err := d.connectTo(client, actual.String())
	if err != nil || !again.Cached || again.Self.Get() != out.Get() {
		t.Errorf("got %+v, %v", again, err)
	}
	if n := len(server.Get().connections()) + len(bystander.Get().connections()); n != 1 {
		t.Errorf("%d connections were made; want 1", n)
	}
}

func TestManagerConnectsToItself(t *testing.T) {
	needUCX(t)
	d := newDirect(t)
	m := do(d, openOp, bySocket).Self
	out, back := d.link(m, m)
	do(d, sendOp, sendArgs{Conn: back, Tag: 1, Value: ops.Some(ops.Number{Int: 5})})
	if got := do(d, recvOp, recvArgs{Conn: out, Tag: 1, Wait: true}); got.Value.Value.Int != 5 {
		t.Errorf("got %+v", got)
	}
	_, err := try(d, benchOp, benchArgs{From: out, To: back})
	wantError(t, err, ops.Invalid, "one manager")
}

func TestAddressesForOtherMachines(t *testing.T) {
	networks := func(texts ...string) (parsed []netip.Prefix) {
		for _, text := range texts {
			parsed = append(parsed, netip.MustParsePrefix(text))
		}
		return parsed
	}
	expect := func(got any, want string) {
		t.Helper()
		if fmt.Sprint(got) != want {
			t.Errorf("got %v; want %s", got, want)
		}
	}
	theirs := networks("127.0.0.1/8", "172.17.0.1/16", "192.0.2.9/24", "fe80::1/64", "2001:db8::1/64", "10.0.0.2/24")
	advertised := advertise(netip.MustParseAddrPort("0.0.0.0:7"), theirs)
	expect(advertised, "[172.17.0.1:7 192.0.2.9:7 10.0.0.2:7]")
	expect(advertise(netip.MustParseAddrPort("[::]:7"), theirs), "[[2001:db8::1]:7]")
	expect(advertise(netip.MustParseAddrPort("0.0.0.0:7"), theirs[:1]), "[127.0.0.1:7]")
	expect(nearestFirst(advertised, networks("172.17.0.1/16", "10.0.0.1/24")), "[10.0.0.2:7 192.0.2.9:7 172.17.0.1:7]")
}

func TestManagersLeaveNoDescriptors(t *testing.T) {
	needUCX(t)
	cycle := func() int {
		for _, bootstrap := range []string{socketBootstrap, "listener"} {
			t.Run(bootstrap, func(t *testing.T) {
				d := newDirect(t)
				out, _ := d.pair(openArgs{ErrorCallback: true, Bootstrap: bootstrap})
				do(d, sendOp, sendArgs{Conn: out, Tag: 1, Buffer: d.buffer(rendezvous)})
			})
		}
		descriptors, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(descriptors)
	}
	first := cycle()
	for range 2 {
		if now := cycle(); now > first {
			t.Fatalf("%d descriptors became %d", first, now)
		}
	}
}
