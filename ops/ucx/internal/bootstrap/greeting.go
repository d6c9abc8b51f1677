// Package bootstrap is the handshake by which two managers swap their
// connection ids and worker addresses, over any stream of bytes:
//
//	client                          server
//	its greeting, with a seal   ->
//	                            <-  its greeting, with a seal
//	the server's seal again     ->
//	                            <-  admitted or refused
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

// Greeting is a manager's description of itself.
type Greeting struct {
	// Manager is a random number that tells the manager from all others.
	Manager uint64
	// Conn is the manager's id for this connection, from 1 to [MaxConn].
	Conn       uint32
	PeerErrors bool
	// At is where the manager listens, without a zone.
	At netip.AddrPort
	// Worker is the address of its UCP worker, of at most 65535 bytes. It is empty where the other end needs none.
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
	var s seal
	binary.BigEndian.PutUint64(s[:], crc64.Checksum(data, crc64.MakeTable(crc64.ECMA)))
	return s
}

// write sends the greeting in one Write, and gives its seal.
func (g Greeting) write(w io.Writer) (seal, error) {
	head := header{
		Manager:      g.Manager,
		Conn:         g.Conn,
		Host:         g.At.Addr().As16(),
		Port:         g.At.Port(),
		WorkerLength: uint16(len(g.Worker)),
	}
	if g.PeerErrors {
		head.PeerErrors = 1
	}
	data, err := binary.Append([]byte(magic), binary.BigEndian, head)
	if err != nil {
		return seal{}, err
	}
	data = append(data, g.Worker...)
	checksum := sealOf(data)
	_, err = w.Write(append(data, checksum[:]...))
	return checksum, err
}

// readGreeting stops at the first part that is wrong, and reads nothing past the greeting.
func readGreeting(r io.Reader) (Greeting, seal, error) {
	// The seal covers all the bytes before it, so those are kept as they are read.
	var sealed bytes.Buffer
	tee := io.TeeReader(r, &sealed)
	if err := expect(tee, []byte(magic)); err != nil {
		return Greeting{}, seal{}, err
	}
	var head header
	if err := binary.Read(tee, binary.BigEndian, &head); err != nil {
		return Greeting{}, seal{}, err
	}
	if head.Conn == 0 || head.Conn > MaxConn || head.PeerErrors > 1 {
		return Greeting{}, seal{}, ErrMalformed
	}
	worker := make([]byte, head.WorkerLength)
	if _, err := io.ReadFull(tee, worker); err != nil {
		return Greeting{}, seal{}, err
	}

	checksum := sealOf(sealed.Bytes())
	if err := expect(r, checksum[:]); err != nil {
		return Greeting{}, seal{}, err
	}
	return Greeting{
		Manager:    head.Manager,
		Conn:       head.Conn,
		PeerErrors: head.PeerErrors == 1,
		At:         netip.AddrPortFrom(netip.AddrFrom16(head.Host).Unmap(), head.Port),
		Worker:     worker,
	}, checksum, nil
}

// expect reads as many bytes as want has, and gives [ErrMalformed] if they differ.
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
