// Package bootstrap is the handshake by which two managers swap their
// connection ids and worker addresses, over any stream of bytes.
package bootstrap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc64"
	"io"
	"net/netip"
)

// ErrMalformed means that the other end does not speak this protocol.
var ErrMalformed = errors.New("the other end is not a manager of this version")

// Greeting is what a manager says of itself.
type Greeting struct {
	// Manager is a random number that tells it from all others.
	Manager uint64
	// Conn is its id for this connection, from 1 to [MaxConn].
	Conn       uint32
	PeerErrors bool
	// At is where it listens, without a zone.
	At netip.AddrPort
	// Worker is its UCP worker's address, of at most 65535 bytes, where the other end needs it.
	Worker []byte
}

// MaxConn is the highest id of a connection.
const MaxConn = 1<<31 - 1

// magic starts a greeting. Its last byte is the protocol's version.
const magic = "runrucx\x01"

// header follows the magic. After it come the worker's address and a seal.
type header struct {
	Manager      uint64
	Conn         uint32
	PeerErrors   uint8
	Host         [16]byte
	Port         uint16
	WorkerLength uint16
}

// seal is the checksum of a greeting.
type seal [8]byte

func sealOf(data []byte) seal {
	return seal(binary.BigEndian.AppendUint64(nil, crc64.Checksum(data, crc64.MakeTable(crc64.ECMA))))
}

func (g Greeting) write(w io.Writer) (seal, error) {
	h := header{
		Manager: g.Manager, Conn: g.Conn, Host: g.At.Addr().As16(), Port: g.At.Port(),
		WorkerLength: uint16(len(g.Worker)),
	}
	if g.PeerErrors {
		h.PeerErrors = 1
	}
	data, err := binary.Append([]byte(magic), binary.BigEndian, h)
	if err != nil {
		return seal{}, err
	}
	data = append(data, g.Worker...)
	s := sealOf(data)
	_, err = w.Write(append(data, s[:]...))
	return s, err
}

// readGreeting stops at the first part that is wrong, and reads nothing past the greeting.
func readGreeting(r io.Reader) (Greeting, seal, error) {
	var seen bytes.Buffer
	tee := io.TeeReader(r, &seen)
	if err := expect(tee, []byte(magic)); err != nil {
		return Greeting{}, seal{}, err
	}
	var h header
	if err := binary.Read(tee, binary.BigEndian, &h); err != nil {
		return Greeting{}, seal{}, err
	}
	if h.Conn == 0 || h.Conn > MaxConn || h.PeerErrors > 1 {
		return Greeting{}, seal{}, ErrMalformed
	}
	g := Greeting{
		Manager: h.Manager, Conn: h.Conn, PeerErrors: h.PeerErrors == 1,
		At: netip.AddrPortFrom(netip.AddrFrom16(h.Host).Unmap(), h.Port), Worker: make([]byte, h.WorkerLength),
	}
	if _, err := io.ReadFull(tee, g.Worker); err != nil {
		return Greeting{}, seal{}, err
	}
	s := sealOf(seen.Bytes())
	if err := expect(r, s[:]); err != nil {
		return Greeting{}, seal{}, err
	}
	return g, s, nil
}

func expect(r io.Reader, want []byte) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return ErrMalformed
	}
	return nil
}
