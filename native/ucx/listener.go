package ucx

// #include "worker.h"
import "C"

import (
	"context"
	"encoding/binary"
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listen starts one of UCX's own listeners, and gives its port.
func (w *Worker) Listen(at netip.AddrPort) (uint16, error) {
	var port C.uint16_t
	address, length := sockaddr(at)
	err := w.Do(func() error { return check(C.ux_listen(w.c, address, length, &port)) })
	return uint16(port), err
}

// Accept waits for a worker to [Worker.Dial] a listener.
// Other clients of UCX are turned away, unless the worker has [Options.Foreign].
func (w *Worker) Accept(ctx context.Context) (*Endpoint, error) {
	var accepted *Endpoint
	err := w.awaitPassively(ctx, func() bool {
		for accepted == nil && w.c.arrived > 0 {
			// A failure here is the client's to report.
			accepted, _ = w.newEndpoint(func(c *C.ux_endpoint) C.ux_status { return C.ux_accept(w.c, c) })
		}
		return accepted != nil
	})
	return accepted, err
}

// Dial makes an endpoint to a listener. If nobody listens, that may show only later, as the endpoint's failure.
func (w *Worker) Dial(to netip.AddrPort) (*Endpoint, error) {
	address, length := sockaddr(to)
	return w.openEndpoint(func(c *C.ux_endpoint) C.ux_status { return C.ux_dial(w.c, c, address, length) })
}

// sockaddr gives an address as C's struct sockaddr, with its length.
func sockaddr(a netip.AddrPort) (unsafe.Pointer, C.socklen_t) {
	port := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, a.Port())) // As htons does.
	if a.Addr().Is4() {
		raw := &unix.RawSockaddrInet4{Family: unix.AF_INET, Port: port, Addr: a.Addr().As4()}
		return unsafe.Pointer(raw), unix.SizeofSockaddrInet4
	}
	raw := &unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: port, Addr: a.Addr().As16()}
	return unsafe.Pointer(raw), unix.SizeofSockaddrInet6
}
