package memory

import (
	"fmt"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// guards are the bytes on both sides of a buffer, which must stay as they were written.
type guards struct {
	store       Store
	front, back device.Span
	pattern     device.Pattern
	// name and size are the buffer's.
	name string
	size int64
	// damage is the latest damage that check has found. It counts even if a later write restores the pattern.
	damage error
}

// write gives each buffer's guards a pattern of their own, so that a copy which
// runs over both its source and its target shows.
func (g *guards) write(c ops.Call) error {
	if g.back.Size == 0 {
		return nil
	}
	g.pattern = device.Pattern{Kind: device.Seeded, Value: c.Seed()}
	for g.hidesZero(0) || g.hidesZero(g.front.Size-1) {
		g.pattern.Value++
	}
	if err := g.store.Fill(g.front, g.pattern); err != nil {
		return err
	}
	return g.store.Fill(g.back, g.pattern)
}

// hidesZero reports whether the commonest stray write, a zero, would go unseen at offset.
func (g *guards) hidesZero(offset int64) bool {
	var b [1]byte
	host.Generate(b[:], g.pattern, offset)
	return b[0] == 0
}

// check reports a write into either guard, as a mismatch.
func (g *guards) check() error {
	if g.back.Size == 0 {
		return nil
	}
	sides := []struct {
		where string
		span  device.Span
		// offset is where the guard starts, counted from the buffer's first byte.
		offset int64
	}{
		{"before the start", g.front, -g.front.Size},
		{"past the end", g.back, g.size},
	}
	var broken []string
	for _, side := range sides {
		diff, err := g.store.DiffPattern(side.span, g.pattern, 1)
		if err != nil {
			return fmt.Errorf("check the guards of the %s: %w", g.name, err)
		}
		if diff.Count > 0 {
			broken = append(broken, fmt.Sprintf("%s (%d of %d guard bytes changed, the first at offset %d)",
				side.where, diff.Count, side.span.Size, side.offset+diff.First[0]))
		}
	}
	if broken != nil {
		where := strings.Join(broken, " and ")
		g.damage = ops.Errorf(ops.Mismatch, "the %s of %d bytes was written %s", g.name, g.size, where)
	}
	return g.damage
}
