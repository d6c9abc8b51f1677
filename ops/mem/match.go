package mem

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// findings are the elements that differ.
type findings struct {
	Count int64
	// Places describes the first of them.
	Places []string
	// Unseen is how many bytes at the end were not compared.
	Unseen int64
}

func (f *findings) add(later findings) {
	f.Count += later.Count
	f.Places = append(f.Places, later.Places[:min(len(later.Places), device.MaxPlaces-len(f.Places))]...)
}

// verdict is the comparison's failure, or nil.
func (f findings) verdict(r rule) error {
	if f.Count == 0 {
		return nil
	}
	compared := (r.Size - f.Unseen) / r.DType.Size()
	things := fmt.Sprintf("%d %s elements", compared, r.DType)
	if r.DType == ops.Uint8 {
		things = fmt.Sprintf("%d bytes", r.Size-f.Unseen)
	}
	if f.Unseen > 0 {
		things = "the first " + things
	}
	verb := "differ"
	if f.Count == 1 {
		verb = "differs"
	}
	if t := r.Tolerance; t.Set {
		verb += " by more than " + t.Value.String()
	}
	if f.Count > int64(len(f.Places)) {
		verb += fmt.Sprintf("; the first %d", len(f.Places))
	}
	failed := ops.Errorf(ops.Mismatch, "%d of %s %s:\n  %s", f.Count, things, verb, strings.Join(f.Places, "\n  "))
	failed.Title, failed.Wrong, failed.Compared = "the compared data differs", f.Count, compared
	return failed
}

// matcher compares two sides in one process.
type matcher struct {
	rule
	actual, expected *reader
	found            findings
	// within is the tolerance's test, made when it is first needed.
	within func(actual, expected []byte) bool
}

// match compares the bytes from offset to end.
func match(r rule, actual, expected *reader, offset, end int64) (findings, error) {
	m := matcher{rule: r, actual: actual, expected: expected}
	for offset < end {
		a, err := actual.window(offset, end)
		if err != nil {
			return findings{}, err
		}
		e, err := expected.window(offset, end)
		if err != nil {
			return findings{}, err
		}
		size := min(a.Size, e.Size)
		if err := m.spans(a.Slice(0, size), e.Slice(0, size), offset); err != nil {
			return findings{}, err
		}
		offset += size
	}
	return m.found, nil
}

// matchPattern compares a whole buffer with a pattern where it lies. Only the places come from the readers.
func matchPattern(r rule, actual, expected *reader, whole device.Span, p device.Pattern) (findings, error) {
	store, err := memory.StoreOf(actual.call, whole.Memory)
	if err != nil {
		return findings{}, err
	}
	d, err := store.DiffPattern(whole, p, r.DType.Size())
	if err != nil {
		return findings{}, err
	}
	m := matcher{rule: r, actual: actual, expected: expected}
	if err := m.record(d, 0); err != nil {
		return findings{}, err
	}
	return m.found, nil
}

// spans compares on the device if it can reach both and only bits count, else on the host.
func (m *matcher) spans(a, e device.Span, offset int64) error {
	reachable := a.Memory != device.Host && e.Memory != device.Host
	if bothPinned := a.Memory.OnHost() && e.Memory.OnHost(); reachable && !bothPinned {
		dev, err := m.actual.call.Device()
		if err != nil {
			return err
		}
		d, err := dev.Diff(a, e, m.DType.Size())
		if err != nil {
			return err
		}
		if d.Count == 0 || !m.Tolerance.Set {
			return m.record(d, offset)
		}
	}
	for at := int64(0); at < a.Size; at += stagingSize {
		size := min(a.Size-at, stagingSize)
		d, err := m.diffOnHost(a.Slice(at, size), e.Slice(at, size))
		if err != nil {
			return err
		}
		if err := m.record(d, offset+at); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) diffOnHost(a, e device.Span) (d device.Difference, err error) {
	if a, err = m.actual.onHost(a); err != nil {
		return d, err
	}
	if e, err = m.expected.onHost(e); err != nil {
		return d, err
	}
	if !m.Tolerance.Set {
		return host.Diff(a, e, m.DType.Size())
	}
	return m.beyondTolerance(host.Bytes(a), host.Bytes(e)), nil
}

// beyondTolerance looks at values only in the stretches whose bits differ.
func (m *matcher) beyondTolerance(actual, expected []byte) (d device.Difference) {
	const stretchSize = 1 << 10
	width := int(m.DType.Size())
	for start := 0; start < len(actual); start += stretchSize {
		end := min(start+stretchSize, len(actual))
		if bytes.Equal(actual[start:end], expected[start:end]) {
			continue
		}
		if m.within == nil {
			m.within = m.Tolerance.Value.test(m.DType)
		}
		for at := start; at < end; at += width {
			if m.within(actual[at:], expected[at:]) {
				continue
			}
			if d.Count++; d.Count <= device.MaxPlaces {
				d.First = append(d.First, int64(at/width))
			}
		}
	}
	return d
}

// record notes a difference between spans that start at offset.
func (m *matcher) record(d device.Difference, offset int64) error {
	width := m.DType.Size()
	m.found.Count += d.Count
	for _, index := range d.First[:min(len(d.First), device.MaxPlaces-len(m.found.Places))] {
		at := offset + index*width
		a, err := m.actual.bytes(at, at+width)
		if err != nil {
			return err
		}
		e, err := m.expected.bytes(at, at+width)
		if err != nil {
			return err
		}
		m.found.Places = append(m.found.Places, m.actual.Place(at)+": "+contrast(m.DType, a, e))
	}
	return nil
}

// contrast spells two elements, with their bits where the values look alike, as two NaNs do.
func contrast(dtype ops.DType, actual, expected []byte) string {
	if dtype == ops.Uint8 || dtype == ops.Pointer {
		return bits(actual) + ", expected " + bits(expected)
	}
	a, e := dtype.Decode(actual).String(), dtype.Decode(expected).String()
	if a == e {
		return fmt.Sprintf("%s (%s), expected %s (%s)", a, bits(actual), e, bits(expected))
	}
	return a + ", expected " + e
}

func bits(element []byte) string {
	highFirst := slices.Clone(element)
	slices.Reverse(highFirst)
	return fmt.Sprintf("%#x", highFirst)
}
