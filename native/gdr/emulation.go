package gdr

import (
	"syscall"

	"scenariorunner/native/device"
)

// Emulate gives a connection that needs no library. On the emulated device a
// mapping is the device's own memory, and on a GPU a shadow of it on the host.
func Emulate(dev device.Device) Conn { return emulatedConn{dev} }

type emulatedConn struct{ dev device.Device }

// About names the release whose rules the emulation follows.
func (emulatedConn) About() About { return About{Library: Version{2, 6}, Driver: Version{2, 6}} }

func (c emulatedConn) Pin(s device.Span) (Pin, error) {
	if err := prepare(c.dev, s); err != nil {
		return nil, err
	}
	return &emulatedPin{dev: c.dev, span: s}, nil
}

func (emulatedConn) Close() error { return nil }

type emulatedPin struct {
	dev    device.Device
	span   device.Span
	mapped bool
}

func (p *emulatedPin) Info() (PinInfo, error) {
	first := p.span.Address &^ (PageSize - 1)
	end := PageUp(p.span.Address + uint64(p.span.Size))
	return PinInfo{
		Address:        first,
		Size:           int64(end - first),
		PageSize:       PageSize,
		Mapped:         p.mapped,
		WriteCombining: p.mapped,
	}, nil
}

func (p *emulatedPin) Map() (*Mapping, error) {
	if p.mapped {
		return nil, mapError(p.span, syscall.EAGAIN)
	}
	if p.span.Address%PageSize != 0 {
		return nil, mapError(p.span, syscall.EINVAL)
	}
	m := &Mapping{span: device.Span{Address: p.span.Address, Size: p.span.Size, Memory: device.Host}}
	release := func() error { return nil }
	if !p.dev.Emulated() {
		s, err := newShadow(p.dev, p.span)
		if err != nil {
			return nil, err
		}
		m.span = s.visible
		m.sync = s.sync
		release = s.close
	}
	p.mapped = true
	m.unmap = func() error {
		p.mapped = false
		return release()
	}
	return m, nil
}

func (*emulatedPin) Unpin() error { return nil }
