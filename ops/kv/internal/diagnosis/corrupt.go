package diagnosis

import (
	"bytes"
	"fmt"
	"math/bits"

	"scenariorunner/native/device"
	"scenariorunner/ops/kit/memory"
)

// MostCorruptSamples is how many corrupt rows a report wants the bytes of.
const MostCorruptSamples = device.MaxPlaces

// CorruptSample is a corrupt row with its bytes.
type CorruptSample struct {
	// Place names an element of the row.
	Place            func(dim int64) string
	Actual, Expected []byte
}

// corruptRows collects the rows that hold no row of any model.
type corruptRows struct {
	group
	samples []CorruptSample
}

// Sample adds the bytes of a row that [Report.Corrupt] has counted.
func (r *Report) Sample(s CorruptSample) { r.corrupt.samples = append(r.corrupt.samples, s) }

// describe gives the title and the lines. quotes are the parts of the lines that show the cache's contents.
// With brief it shows fewer numbers, which would bury the lines about other damage.
func (rows *corruptRows) describe(c *Cache, brief bool) (title string, lines, quotes []string) {
	title, trait := rows.trait()
	lines = append(lines, rows.sentence(c, "is corrupt", "are corrupt"))
	if trait != "" {
		sampled := int64(len(rows.samples))
		switch {
		case sampled < rows.rows:
			trait = fmt.Sprintf("in each of the first %d, %s", sampled, trait)
		case sampled > 1:
			trait = "in each, " + trait
		}
		lines = append(lines, trait)
	}

	// The rows share the room for numbers.
	size := c.DType.Size()
	most := device.MaxPlaces
	if brief {
		most = 2
	}
	shown := rows.samples[:min(len(rows.samples), most)]
	for _, s := range shown {
		room := most / len(shown)
		for at := int64(0); at < int64(len(s.Actual)) && room > 0; at += size {
			actual, expected := s.Actual[at:at+size], s.Expected[at:at+size]
			if bytes.Equal(actual, expected) {
				continue
			}
			quote := ": " + memory.Contrast(c.DType, actual, expected)
			quotes = append(quotes, quote)
			lines = append(lines, s.Place(at/size)+quote)
			room--
		}
	}
	return title, append(lines, c.Caveats...), quotes
}

// trait finds what the samples have in common, and gives the title that follows from it.
func (rows *corruptRows) trait() (title, trait string) {
	const plainTitle = "rows are corrupt"
	if len(rows.samples) == 0 {
		return plainTitle, ""
	}
	if all(rows.samples, func(s CorruptSample) bool { return s.flippedBits() == 1 }) {
		return "a bit is flipped", "one bit is flipped"
	}
	if all(rows.samples, func(s CorruptSample) bool { return len(bytes.Trim(s.Actual, "\x00")) == 0 }) {
		return "rows hold only zeros", "every byte is 0"
	}

	rowBytes := len(rows.samples[0].Actual)
	first, last := rowBytes, 0
	for _, s := range rows.samples {
		for i := range s.Actual {
			if s.Actual[i] != s.Expected[i] {
				first, last = min(first, i), max(last, i)
			}
		}
	}
	// A few bytes at either end may agree by chance.
	const byChance = 3
	if wrongBytes := last - first + 1; wrongBytes < rowBytes-byChance {
		wrong := spellRange("byte", Range{int64(first), int64(wrongBytes)})
		return "a part of a row is wrong", fmt.Sprintf("the damage lies in %s of the row's %d", wrong, rowBytes)
	}
	return plainTitle, ""
}

func (s CorruptSample) flippedBits() int {
	var count int
	for i := range s.Actual {
		count += bits.OnesCount8(s.Actual[i] ^ s.Expected[i])
	}
	return count
}
