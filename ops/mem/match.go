package mem

import (
	"scenariorunner/native/device"
	"scenariorunner/native/host"
	"scenariorunner/ops/kit/memory"
)

// matcher compares two sides in one process.
type matcher struct {
	rule
	actual, expected *reader
	found            findings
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
		diff, err := m.diffOnDevice(d, have, want)
		if err != nil {
			return err
		}
		return m.record(diff, offset)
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

func (m *matcher) diffOnDevice(d device.Device, have, want device.Span) (device.Difference, error) {
	if m.Tolerance.Set {
		return d.DiffWithin(have, want, m.Tolerance.Value.For(m.DType))
	}
	return d.Diff(have, want, m.DType.Size())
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
	return host.DiffWithin(host.Bytes(have), host.Bytes(want), m.Tolerance.Value.For(m.DType))
}

// record adds the differences of two spans to the findings. The spans start at offset in their sides.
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
