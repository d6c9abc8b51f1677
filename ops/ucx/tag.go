package ucx

import "fmt"

// wireTag is a tag as UCX sees it, or a mask for one. Tags match per worker, not
// per endpoint, so the high half holds the receiver's id for the connection and
// the low half the scenario's tag.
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

func tagOn(conn uint32, tag int64) wireTag { return wireTag(conn)<<32 | wireTag(tag) }

func (t wireTag) conn() uint32 { return uint32(t & connBits >> 32) }
func (t wireTag) user() int64  { return int64(t & userBits) }

// pattern matches the tags that agree with tag in the bits of mask.
type pattern struct{ tag, mask wireTag }

// String gives the scenario's part of it.
func (p pattern) String() string {
	if p.mask&userBits == userBits {
		return fmt.Sprintf("tag %#x", p.tag.user())
	}
	return fmt.Sprintf("tag %#x under mask %#x", p.tag.user(), p.mask.user())
}
