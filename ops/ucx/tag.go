package ucx

import (
	"fmt"

	"scenariorunner/ops"
)

// wireTag is a tag as UCX sees it, or a mask for one. Tags match per worker, not
// per endpoint, so the high half holds the receiver's id for the connection and
// the low half the scenario's tag. With the raw bootstrap all of it is the scenario's.
type wireTag uint64

const (
	// userBits are the scenario's tag, and connBits are the rest that a receive matches.
	userBits wireTag = 1<<32 - 1
	connBits         = ^(userBits | unsignedBit)
	// unsignedBit marks a value above the largest int64. Any other 8 bytes are read as signed.
	unsignedBit wireTag = 1 << 62
	// benchBit, which no id reaches, keeps a bench's messages from every receive of a scenario.
	benchBit wireTag = 1 << 63
)

// exactMask makes a receive match one tag only.
const exactMask = ^uint64(0)

// tagOn gives the tag of a message for the connection that its receiver knows by that id.
func tagOn(conn uint32, tag int64) wireTag { return wireTag(conn)<<32 | wireTag(tag) }

func (t wireTag) conn() uint32 { return uint32(t & connBits >> 32) }

// pattern matches the tags that agree with tag in the bits of mask.
type pattern struct{ tag, mask wireTag }

// user gives the scenario's part of a tag.
func (m *manager) user(t wireTag) uint64 {
	if m.raw() {
		return uint64(t)
	}
	return uint64(t & userBits)
}

// wholeMask is the default mask.
func (m *manager) wholeMask() uint64 { return m.user(^wireTag(0)) }

// show gives the scenario's part of a pattern.
func (m *manager) show(p pattern) string {
	if m.user(p.mask) == m.wholeMask() {
		return fmt.Sprintf("tag %#x", m.user(p.tag))
	}
	return fmt.Sprintf("tag %#x under mask %#x", m.user(p.tag), m.user(p.mask))
}

// checkTag refuses what does not fit the manager's tags. A manager that `check` cannot foresee is nil.
func (m *manager) checkTag(tag uint64, mask ops.Opt[uint64]) error {
	const tooWide = "%d is not between 0 and %d (a %s has 64 bits only with bootstrap: raw)"
	switch {
	case m == nil:
	case tag > m.wholeMask():
		return ops.Mistakef("tag", tooWide, tag, m.wholeMask(), "tag")
	case mask.Value > m.wholeMask():
		return ops.Mistakef("mask", tooWide, mask.Value, m.wholeMask(), "mask")
	}
	return nil
}

// checkTag is the manager's. A connection that `check` cannot foresee is nil.
func (k *conn) checkTag(tag uint64, mask ops.Opt[uint64]) error {
	if k == nil {
		return nil
	}
	return k.manager.checkTag(tag, mask)
}

// inbound matches the connection's messages that agree with tag in the bits of mask. A raw one's may be any peer's.
func (k *conn) inbound(tag uint64, mask ops.Opt[uint64]) pattern {
	p := pattern{wireTag(tag), wireTag(mask.Or(k.manager.wholeMask()))}
	if k.manager.raw() {
		return p
	}
	return pattern{tagOn(k.id, 0) | p.tag, connBits | p.mask}
}

// outbound gives the tag under which the connection sends a message with that value.
func (k *conn) outbound(tag, value uint64) wireTag {
	if k.manager.raw() {
		return wireTag(tag)
	}
	return tagOn(k.peerID, 0) | wireTag(tag) | signOf(value)
}
