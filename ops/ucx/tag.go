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

// conn gives the receiver's id for the connection that the tag came on.
func (t wireTag) conn() uint32 { return uint32((t & connBits) >> 32) }

// pattern matches the tags that agree with tag in the bits of mask.
type pattern struct{ tag, mask wireTag }

// userTag gives the scenario's part of a tag.
func (m *manager) userTag(t wireTag) uint64 {
	if m.raw() {
		return uint64(t)
	}
	return uint64(t & userBits)
}

// wholeMask is the default mask.
func (m *manager) wholeMask() uint64 { return m.userTag(^wireTag(0)) }

// userPattern gives the pattern of a step's tag and mask, for messages on any connection.
func (m *manager) userPattern(tag uint64, mask ops.Opt[uint64]) pattern {
	return pattern{tag: wireTag(tag), mask: wireTag(mask.Or(m.wholeMask()))}
}

// show spells the scenario's part of a pattern, for a message.
func (m *manager) show(p pattern) string {
	if m.userTag(p.mask) == m.wholeMask() {
		return fmt.Sprintf("tag %#x", m.userTag(p.tag))
	}
	return fmt.Sprintf("tag %#x under mask %#x", m.userTag(p.tag), m.userTag(p.mask))
}

// checkTag refuses a tag or a mask that is too wide for the manager. A manager that `check` cannot foresee is nil.
func (m *manager) checkTag(tag uint64, mask ops.Opt[uint64]) error {
	if m == nil {
		return nil
	}
	const tooWide = "%d is not between 0 and %d (a %s has 64 bits only with bootstrap: raw)"
	if tag > m.wholeMask() {
		return ops.Mistakef("tag", tooWide, tag, m.wholeMask(), "tag")
	}
	if mask.Value > m.wholeMask() {
		return ops.Mistakef("mask", tooWide, mask.Value, m.wholeMask(), "mask")
	}
	return nil
}

// checkTag is [manager.checkTag] for the connection's manager. A connection that `check` cannot foresee is nil.
func (k *conn) checkTag(tag uint64, mask ops.Opt[uint64]) error {
	if k == nil {
		return nil
	}
	return k.manager.checkTag(tag, mask)
}

// inbound matches the connection's messages that agree with tag in the bits of mask.
// On a raw connection it matches those of any peer.
func (k *conn) inbound(tag uint64, mask ops.Opt[uint64]) pattern {
	wanted := k.manager.userPattern(tag, mask)
	if k.manager.raw() {
		return wanted
	}
	return pattern{tag: tagOn(k.id, 0) | wanted.tag, mask: connBits | wanted.mask}
}

// outbound gives the tag under which the connection sends a message with that value.
func (k *conn) outbound(tag, value uint64) wireTag {
	if k.manager.raw() {
		return wireTag(tag)
	}
	return tagOn(k.peerID, 0) | wireTag(tag) | signOf(value)
}
