package diagnosis

import (
	"maps"
	"slices"
)

// marks is a set of indices along one axis. Each has an origin: the index whose rows it holds.
// It takes memory only where indices are marked, since a token's index may be huge.
type marks struct {
	pages map[int64]*page
	// latest is the page numbered latestNumber, which the next mark probably needs too.
	latest       *page
	latestNumber int64
	count        int64
	// conflict says that some index has been given two origins.
	conflict bool
}

const pageSize = 32

// page has one more than the origin of each of its indices, or 0 for an index that is not marked.
type page [pageSize]int64

func (m *marks) mark(index, origin int64) {
	number := index / pageSize
	if m.latest == nil || number != m.latestNumber {
		m.turnTo(number)
	}
	switch stored := &m.latest[index%pageSize]; *stored {
	case 0:
		*stored = origin + 1
		m.count++
	case origin + 1:
	default:
		m.conflict = true
	}
}

func (m *marks) turnTo(number int64) {
	if m.pages == nil {
		m.pages = map[int64]*page{}
	}
	if m.pages[number] == nil {
		m.pages[number] = &page{}
	}
	m.latest = m.pages[number]
	m.latestNumber = number
}

// span is consecutive indices, whose origins are consecutive too, or are all one.
type span struct {
	Range
	origins Range
}

// extend adds an index to the span if it fits there, and reports whether it did.
func (s *span) extend(index, origin int64) bool {
	if index != s.First+s.Count {
		return false
	}
	switch {
	case s.origins.Count == s.Count && origin == s.origins.First+s.Count:
		s.origins.Count++
	case s.origins.Count == 1 && origin == s.origins.First:
	default:
		return false
	}
	s.Count++
	return true
}

// spans lists the marked indices in order. After a conflict, each index counts as its own origin.
func (m *marks) spans() []span {
	var spans []span
	for _, number := range slices.Sorted(maps.Keys(m.pages)) {
		for i, stored := range m.pages[number] {
			if stored == 0 {
				continue
			}
			index, origin := number*pageSize+int64(i), stored-1
			if m.conflict {
				origin = index
			}
			if len(spans) == 0 || !spans[len(spans)-1].extend(index, origin) {
				spans = append(spans, span{Range: Range{index, 1}, origins: Range{origin, 1}})
			}
		}
	}
	return spans
}
