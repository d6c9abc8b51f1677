package mem

import (
	"bytes"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops/kit/memory"
)

// matcher compares two sides in one process.
type matcher struct {
	rule
	actual, expected *reader
	found            findings
	// within is the tolerance's test, made at its first use, since it may build a table of every value.
	within func(actual, expected []byte) bool
}

// match compares the bytes from offset to end.
func match(r rule, actual, expected *reader, offset, end int64) (findings, error) {
	m := matcher{rule: r, actual: actual, expected: expected}
	for offset < end {
		have, err := actual.window(offset, end)
		if err != nil {
			return findings{}, err
		}
		want, err := expected.window(offset, end)
		if err != nil {
			return findings{}, err
		}
		// The two sides cut their windows at different places.
		size := min(have.Size, want.Size)
		if err := m.compareSpans(have.Slice(0, size), want.Slice(0, size), offset); err != nil {
			return findings{}, err
		}
		offset += size
	}
	return m.found, nil
}

// matchPattern compares a whole buffer with a pattern, in the buffer's own memory.
// The readers serve only to describe the elements that differ.
func matchPattern(r rule, actual, expected *reader, whole device.Span, p device.Pattern) (findings, error) {
	store, err := memory.StoreOf(actual.call, whole.Memory)
	if err != nil {
		return findings{}, err
	}
	diff, err := store.DiffPattern(whole, p, r.DType.Size())
	if err != nil {
		return findings{}, err
	}
	m := matcher{rule: r, actual: actual, expected: expected}
	if err := m.record(diff, 0); err != nil {
		return findings{}, err
	}
	return m.found, nil
}

// compareSpans compares two spans of equal size, which start at offset in their sides.
func (m *matcher) compareSpans(have, want device.Span, offset int64) error {
	deviceReachesBoth := have.Memory != device.Host && want.Memory != device.Host
	hostReachesBoth := have.Memory.OnHost() && want.Memory.OnHost()
	if deviceReachesBoth && !hostReachesBoth {
		d, err := m.actual.call.Device()
		if err != nil {
			return err
		}
		diff, err := d.Diff(have, want, m.DType.Size())
		if err != nil {
			return err
		}
		// The device compares only bits. If they differ, only the host can apply a tolerance.
		if diff.Count == 0 || !m.Tolerance.Set {
			return m.record(diff, offset)
		}
	}

	for at := int64(0); at < have.Size; at += stagingSize {
		size := min(have.Size-at, stagingSize)
		diff, err := m.diffOnHost(have.Slice(at, size), want.Slice(at, size))
		if err != nil {
			return err
		}
		if err := m.record(diff, offset+at); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) diffOnHost(have, want device.Span) (device.Difference, error) {
	have, err := m.actual.onHost(have)
	if err != nil {
		return device.Difference{}, err
	}
	want, err = m.expected.onHost(want)
	if err != nil {
		return device.Difference{}, err
	}
	if !m.Tolerance.Set {
		return host.Diff(have, want, m.DType.Size())
	}
	return m.beyondTolerance(host.Bytes(have), host.Bytes(want)), nil
}

// beyondTolerance finds the elements that are too far off. It decodes only the stretches whose bits differ.
func (m *matcher) beyondTolerance(actual, expected []byte) device.Difference {
	const stretchSize = 1 << 10
	width := int(m.DType.Size())
	var diff device.Difference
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
			diff.Count++
			if diff.Count <= device.MaxPlaces {
				diff.First = append(diff.First, int64(at/width))
			}
		}
	}
	return diff
}

// record notes a difference between spans that start at offset.
func (m *matcher) record(diff device.Difference, offset int64) error {
	width := m.DType.Size()
	m.found.Count += diff.Count
	for _, index := range diff.First[:min(len(diff.First), m.found.placesLeft())] {
		at := offset + index*width
		have, err := m.actual.bytes(at, at+width)
		if err != nil {
			return err
		}
		want, err := m.expected.bytes(at, at+width)
		if err != nil {
			return err
		}
		element := wrongElement{Place: m.actual.Place(at), Values: memory.Contrast(m.DType, have, want)}
		m.found.Places = append(m.found.Places, element)
	}
	return nil
}
