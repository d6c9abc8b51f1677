package ucx

import (
	"net"

	"golang.org/x/sys/unix"
)

// lifeline is the socket of a handshake, kept open and silent for as long as its
// connection. Of an endpoint made from a worker address, UCX may never say that
// the peer has gone. The zero value, for UCX's listener, never breaks.
type lifeline struct{ socket *net.TCPConn }

// broken reports whether the peer has closed its end or died. A frozen peer has done neither.
func (l lifeline) broken() bool {
	if l.socket == nil {
		return false
	}
	raw, err := l.socket.SyscallConn()
	if err != nil {
		return false
	}
	hungUp := false
	// Control fails once this side has cut the line, which says nothing of the peer.
	_ = raw.Control(func(fd uintptr) {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}, 0)
		hungUp = ready > 0
	})
	return hungUp
}

func (l lifeline) cut() {
	if l.socket != nil {
		_ = l.socket.Close()
	}
}
