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

// Accept waits for a worker to [Worker.Dial] a listener. Other clients of UCX are turned away, but see [Options.Foreign].
func (w *Worker) Accept(ctx context.Context) (*Endpoint, error) {
	var e *Endpoint
	err := w.watch(ctx, func() bool {
		for e == nil && w.c.arrived > 0 {
			// A failure here is the client's to report.
			e, _ = w.newEndpoint(func(c *C.ux_endpoint) C.ux_status { return C.ux_accept(w.c, c) })
		}
		return e != nil
	})
	return e, err
}

// Dial makes an endpoint to a listener. That nobody listens may show only later, as its failure.
func (w *Worker) Dial(to netip.AddrPort) (e *Endpoint, err error) {
	address, length := sockaddr(to)
	err = w.Do(func() error {
		e, err = w.newEndpoint(func(c *C.ux_endpoint) C.ux_status { return C.ux_dial(w.c, c, address, length) })
		return err
	})
	return e, err
}

func sockaddr(a netip.AddrPort) (unsafe.Pointer, C.socklen_t) {
	port := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, a.Port()))
	if a.Addr().Is4() {
		return unsafe.Pointer(&unix.RawSockaddrInet4{Family: unix.AF_INET, Port: port, Addr: a.Addr().As4()}), unix.SizeofSockaddrInet4
	}
	return unsafe.Pointer(&unix.RawSockaddrInet6{Family: unix.AF_INET6, Port: port, Addr: a.Addr().As16()}), unix.SizeofSockaddrInet6
}
