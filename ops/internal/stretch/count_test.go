package stretch

import (
	"math/rand/v2"
	"testing"

	"scenariorunner/native/device"
)

func TestStretchesJoinAcrossTheSharesOfALongTable(t *testing.T) {
	const blocks, rowBytes = 8 * leastShare, 4
	side := func(entries device.Entries) device.Side {
		strides := device.Strides{Block: rowBytes, Head: rowBytes, Token: rowBytes}
		addressing := device.Addressing{Strides: strides, TokensPerBlock: 1}
		return device.Side{Addressing: addressing, Layers: []device.Place{0}, Entries: entries}
	}
	// Both sides have the same shuffled table, but the source leaves a gap after each thousand blocks.
	var from, to device.Entries
	for _, block := range rand.New(rand.NewPCG(1, 2)).Perm(blocks) {
		from = append(from, uint32(block+block/1000))
		to = append(to, uint32(block))
	}
	tokens := []device.TokenRange{{End: blocks}}
	rows := device.RowSet{Layers: 1, Planes: 1, Heads: 1, RowBytes: rowBytes, Tokens: tokens}
	const want = blocks/1000 + 1
	if got := Count(&device.Transfer{RowSet: rows, From: side(from), To: side(to)}); got != want {
		t.Errorf("got %d stretches, want %d", got, want)
	}
}
