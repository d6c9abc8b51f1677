package bootstrap

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var (
	client = Greeting{Manager: 7, Conn: 1, At: netip.MustParseAddrPort("127.0.0.1:1"), Worker: []byte("client")}
	server = Greeting{Manager: 9, Conn: 2, At: netip.MustParseAddrPort("[::1]:2"), Worker: []byte("server")}
)

func encode(g Greeting) ([]byte, seal) {
	var b bytes.Buffer
	s, err := g.write(&b)
	if err != nil {
		panic(err)
	}
	return b.Bytes(), s
}

// script is a link whose other end sends fixed bytes, whatever it receives.
type script struct {
	io.Reader
	bytes.Buffer
}

func (s *script) Read(p []byte) (int, error) { return s.Reader.Read(p) }
func (*script) Close() error                 { return nil }

// play feeds the input to a server with that greeting. It gives the peers that were admitted, and the server's bytes.
func play(own Greeting, input []byte) (peers []Greeting, said []byte) {
	link := &script{Reader: bytes.NewReader(input)}
	_ = Server[*script]{
		Greet: func() Greeting { return own },
		Admit: func(_ *script, _, peer Greeting) error {
			peers = append(peers, peer)
			return nil
		},
	}.answer(link)
	return peers, link.Bytes()
}

// transcript is all that a client says in a good handshake.
func transcript(g Greeting) []byte {
	hello, _ := encode(g)
	_, challenge := encode(server)
	return append(hello, challenge[:]...)
}

func TestGreetingSurvivesTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := Greeting{
			Manager:    rapid.Uint64().Draw(t, "manager"),
			Conn:       rapid.Uint32Range(1, MaxConn).Draw(t, "conn"),
			PeerErrors: rapid.Bool().Draw(t, "mode"),
			At:         rapid.SampledFrom([]netip.AddrPort{client.At, server.At}).Draw(t, "at"),
			Worker:     rapid.SliceOfN(rapid.Byte(), 1, 600).Draw(t, "worker"),
		}
		data, _ := encode(g)
		if got, _, err := readGreeting(bytes.NewReader(data)); err != nil || !reflect.DeepEqual(got, g) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestOnlyAWholeHandshakeIsAdmitted(t *testing.T) {
	good := transcript(client)
	if peers, _ := play(server, good); !reflect.DeepEqual(peers, []Greeting{client}) {
		t.Fatalf("a good client became %+v", peers)
	}
	for i := range good {
		damaged := bytes.Clone(good)
		damaged[i] ^= 1
		for _, input := range [][]byte{damaged, good[:i]} {
			// The server must not even answer a greeting that is damaged.
			peers, said := play(server, input)
			inGreeting := i < len(good)-len(seal{})
			if peers != nil || (inGreeting && len(said) > 0) {
				t.Errorf("damaged or cut at byte %d: admitted %v, said %q", i, peers, said)
			}
		}
	}
	later := server
	later.Conn++
	if peers, _ := play(later, good); peers != nil {
		t.Error("a recording was admitted")
	}
	otherMode := client
	otherMode.PeerErrors = true
	if peers, _ := play(server, transcript(otherMode)); peers != nil {
		t.Error("a client of another error mode was admitted")
	}
}

func FuzzServer(f *testing.F) {
	f.Add(transcript(client))
	f.Add([]byte("GET / HTTP/1.1\r\n\r\n"))
	f.Add(append([]byte(magic), bytes.Repeat([]byte{0xff}, 64)...))
	f.Fuzz(func(t *testing.T, input []byte) {
		if peers, _ := play(server, input); peers != nil && !bytes.HasPrefix(input, transcript(peers[0])) {
			t.Errorf("admitted %+v, which the input does not spell", peers)
		}
	})
}

func FuzzClient(f *testing.F) {
	answer, _ := encode(server)
	f.Add(append(answer, admitted))
	f.Add([]byte("SSH-2.0-OpenSSH_9.2\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		a, err := Greet(&script{Reader: bytes.NewReader(input)}, client)
		if err != nil || a.Confirm() != nil {
			return
		}
		if spelt, _ := encode(a.Greeting); !bytes.HasPrefix(input, append(spelt, admitted)) {
			t.Errorf("accepted %+v, which the input does not spell", a.Greeting)
		}
	})
}

func TestServerOutlastsStrangers(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var admissions atomic.Int32
	var serving sync.WaitGroup
	serving.Go(func() {
		Server[net.Conn]{
			Accept: listener.Accept,
			Greet:  func() Greeting { return server },
			Admit: func(_ net.Conn, _, peer Greeting) error {
				admissions.Add(1)
				if peer.Conn != client.Conn {
					return errors.New("no endpoint")
				}
				return nil
			},
		}.Serve(ctx)
	})
	dial := func(say []byte) net.Conn {
		c, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = c.Close() })
		_ = c.SetDeadline(time.Now().Add(patience / 2))
		_, _ = c.Write(say) // The server may hang up half-way.
		return c
	}
	hungUp := func(who string, c net.Conn) {
		var timeout net.Error
		if said, err := io.ReadAll(c); len(said) > 0 || errors.As(err, &timeout) && timeout.Timeout() {
			t.Errorf("%s heard %q, %v", who, said, err)
		}
	}

	hungUp("a flood of bytes", dial(bytes.Repeat([]byte{0xff}, 8<<20)))
	oldest := dial(nil)
	var newest net.Conn
	for i := range maxWaiting + 10 {
		newest = dial(transcript(client)[:i%20])
	}
	hungUp("the oldest silent client", oldest)

	unwanted := client
	unwanted.Conn++
	for g, want := range map[*Greeting]error{&client: nil, &unwanted: ErrRefused} {
		a, err := Greet(dial(nil), *g)
		if err != nil || !reflect.DeepEqual(a.Greeting, server) {
			t.Fatalf("a real client heard %+v, %v", a.Greeting, err)
		}
		if err := a.Confirm(); err != want {
			t.Errorf("confirming gave %v; want %v", err, want)
		}
	}

	stop()
	_ = listener.Close()
	serving.Wait()
	hungUp("a slow client, at the end,", newest)
	if n := admissions.Load(); n != 2 {
		t.Errorf("%d clients reached Admit; want 2", n)
	}
}
