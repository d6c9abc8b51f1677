package ucx

import (
	"encoding/binary"

	native "scenariorunner/native/ucx"
)

// longestOffer is room for an address and any packed key.
const longestOffer = 16 << 10

func (e *benchEnd) offerKey(m *native.Mapping) error {
	packed, err := m.Pack()
	if err != nil {
		return failure(err, "pack the key of %d bytes", m.Span.Size)
	}
	e.offer = append(encodeValue(m.Span.Address), packed...)
	return nil
}

// swapKeys gives each end of a bench of puts or gets the other's offer.
func (b *bench) swapKeys() error {
	if b.ends[0].offer == nil {
		return nil
	}
	for _, e := range b.ends {
		defer e.manager.worker.Drive()()
		e.endpoint.Send(native.Data{Bytes: e.offer}, benchTag(e.peerID, keyTag))
	}
	for _, e := range b.ends {
		heard := e.manager.worker.Receive(native.Data{Bytes: make([]byte, longestOffer)}, benchTag(e.id, keyTag), ^uint64(0))
		if err := e.await(b.ctx, heard, "bring the other end's key"); err != nil {
			b.abort()
			return err
		}
		o, _ := heard.Outcome()
		key, err := e.endpoint.Unpack(o.Bytes[valueSize:])
		if err != nil {
			return e.failure(err, "unpack the other end's key on "+e.String())
		}
		e.remote, e.key = binary.LittleEndian.Uint64(o.Bytes), key
		b.releases = append(b.releases, func() error { key.Drop(); return nil })
	}
	return nil
}
