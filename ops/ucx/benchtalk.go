package ucx

import (
	"encoding/binary"
	"errors"

	native "scenariorunner/native/ucx"
)

// This file holds what the two ends of a bench tell each other between their timed loops.

// The tags of a bench, under benchBit.
const (
	dataTag = iota
	talkTag
	keyTag
)

func benchTag(conn uint32, tag int64) uint64 { return uint64(benchBit | tagOn(conn, tag)) }

// withdrawn, in place of a number, tells the other end that this end has failed.
const withdrawn = -1

// errWithdrawn means that the end in the other process has failed, and reports that itself.
var errWithdrawn = errors.New("the other end has withdrawn")

// agree waits for the other end, and gives both ends the leading end's number.
// failed is this process's error since they last agreed. If either has one, both stop.
func (b *bench) agree(number int64, failed error) (int64, error) {
	if len(b.ends) == 2 {
		return number, failed // Both ends are in this process.
	}
	if failed != nil {
		number = withdrawn
	}
	other, err := b.swapNumbers(number)
	switch {
	case err != nil:
		return 0, rootCause(failed, err)
	case failed != nil:
		return 0, failed
	case other == withdrawn:
		return 0, errWithdrawn
	case b.ends[0].leads:
		return number, nil
	default:
		return other, nil
	}
}

// swapNumbers sends a number to the end in the other process, and gives the number that it has sent.
func (b *bench) swapNumbers(number int64) (int64, error) {
	end := b.ends[0]
	said := end.endpoint.Send(native.Data{Bytes: encodeValue(uint64(number))}, benchTag(end.peerID, talkTag))
	heard := end.receiveTalk(talkTag, valueSize)
	for _, r := range []*native.Request{said, heard} {
		if err := end.await(b.ctx, r, "start the next round"); err != nil {
			b.abort()
			return 0, err
		}
	}
	outcome, _ := heard.Outcome()
	const unsigned = false
	return decodeValue(outcome.Bytes, unsigned).Int, nil
}

// receiveTalk posts a receive for a message of the other end, of up to size bytes.
func (e *benchEnd) receiveTalk(tag int64, size int) *native.Request {
	return e.manager.worker.Receive(native.Data{Bytes: make([]byte, size)}, benchTag(e.id, tag), exactMask)
}

// longestOffer is room for an address and any packed key.
const longestOffer = 16 << 10

// offerKey makes the end's offer: the mapping's address, followed by its key.
func (e *benchEnd) offerKey(mapping *native.Mapping) error {
	packed, err := mapping.Pack()
	if err != nil {
		return failure(err, "pack the key of %d bytes", mapping.Span.Size)
	}
	e.offer = append(encodeValue(mapping.Span.Address), packed...)
	return nil
}

// swapKeys gives each end of a bench of puts or gets the other's offer.
func (b *bench) swapKeys() error {
	if b.ends[0].offer == nil {
		return nil
	}
	for _, end := range b.ends {
		// A manual manager must go on sending while the other end waits.
		stopDriving := end.manager.worker.Drive()
		defer stopDriving()
		end.endpoint.Send(native.Data{Bytes: end.offer}, benchTag(end.peerID, keyTag))
	}
	for _, end := range b.ends {
		if err := b.takeOffer(end); err != nil {
			return err
		}
	}
	return nil
}

// takeOffer receives the other end's offer, and unpacks its key.
func (b *bench) takeOffer(end *benchEnd) error {
	heard := end.receiveTalk(keyTag, longestOffer)
	if err := end.await(b.ctx, heard, "bring the other end's key"); err != nil {
		b.abort()
		return err
	}
	outcome, _ := heard.Outcome()
	key, err := end.endpoint.Unpack(outcome.Bytes[valueSize:])
	if err != nil {
		return end.failure(err, "unpack the other end's key on "+end.String())
	}
	end.remote = binary.LittleEndian.Uint64(outcome.Bytes)
	end.key = key
	b.releases = append(b.releases, func() error {
		key.Drop()
		return nil
	})
	return nil
}
