package page

import (
	"encoding/json"
	"strconv"

	"scenariorunner/ops"
)

// mostShared bounds the memory of a run whose cases have little in common.
const mostShared = 20_000

// reference is an index into [runData.Shared], or the value itself once that list is full. No value is a number.
type reference = json.RawMessage

// sharedValues keeps one copy of each value that many cases may have, such as a message or a stack.
type sharedValues struct {
	values []json.RawMessage
	// references finds a value by its JSON.
	references map[string]reference
}

type shareable interface {
	string | siteData | []string | []frameData | []ops.Fact | ops.RowCounts | rowMapData
}

// share gives the reference that stands for a value in a case.
func share[T shareable](s *sharedValues, value T) reference {
	text, _ := json.Marshal(value) // None of these types can fail.
	if known := s.references[string(text)]; known != nil {
		return known
	}
	if len(s.values) == mostShared {
		return text
	}
	index := reference(strconv.Itoa(len(s.values)))
	s.references[string(text)] = index
	s.values = append(s.values, text)
	return index
}

// addedBytes gives the size by which [share] would grow the page: 0 for a value that is shared already.
func addedBytes[T shareable](s *sharedValues, value T) int {
	text, _ := json.Marshal(value)
	if s.references[string(text)] != nil {
		return 0
	}
	return len(text)
}
