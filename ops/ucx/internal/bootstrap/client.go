package bootstrap

import (
	"errors"
	"io"
)

// ErrRefused means that the other end could not make its end of the connection.
var ErrRefused = errors.New("the other end could not connect back")

// The server ends a handshake with one of these bytes.
const (
	admitted byte = 'y'
	refused  byte = 'n'
)

// Answer is a server's greeting. The server keeps nothing of a client that does not confirm it.
type Answer struct {
	Greeting
	link io.ReadWriter
	seal seal
}

// Greet opens a handshake.
func Greet(link io.ReadWriter, own Greeting) (Answer, error) {
	if _, err := own.write(link); err != nil {
		return Answer{}, err
	}
	peer, peerSeal, err := readGreeting(link)
	return Answer{Greeting: peer, link: link, seal: peerSeal}, err
}

// Confirm completes the handshake. When it returns nil, the server has its end of the connection.
func (a Answer) Confirm() error {
	if _, err := a.link.Write(a.seal[:]); err != nil {
		return err
	}
	err := expect(a.link, []byte{admitted})
	if errors.Is(err, ErrMalformed) {
		return ErrRefused
	}
	return err
}
