package exprvalue

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/secret"
)

// Show gives a value for a message, cut short if it is long.
func Show(v any) string {
	var s showing
	s.value(v)
	return s.String()
}

type showing struct{ strings.Builder }

func (s *showing) value(v any) {
	const longestText, mostItems, mostFields = 200, 12, 40
	if text, ok := v.(string); ok {
		text = secret.Hide(text) // A credential that has been cut short could no longer be found.
		shown := fmt.Sprintf("%.*s", longestText, text)
		if s.WriteString(strconv.Quote(shown)); len(shown) < len(text) {
			s.WriteString("…")
		}
	} else if text, ok := Text(v); ok {
		s.WriteString(text)
	} else if items, ok := Items(v); ok {
		s.parts("[", "]", len(items), mostItems, func(i int) { s.value(items[i]) })
	} else if fields, ok := Fields(v); ok {
		names := slices.Sorted(maps.Keys(fields))
		s.parts("{", "}", len(names), mostFields, func(i int) {
			s.WriteString(fmt.Sprintf("%.*s", longestText, names[i]) + ": ")
			s.value(fields[names[i]])
		})
	} else if v == nil {
		s.WriteString("null")
	} else if _, hole := v.(Hole); hole {
		s.WriteString("(left out)")
	} else if _, cut := v.(Cut); cut {
		s.WriteString("(too long)")
	} else if v == (Unknown{}) {
		s.WriteString("…")
	} else {
		_, _ = fmt.Fprint(s, v)
	}
}

// parts writes the first parts of a container. The bound on the whole text
// matters where containers share their parts, and so double at each level.
func (s *showing) parts(opening, closing string, count, most int, part func(i int)) {
	const longest = 2000
	s.WriteString(opening)
	for i := range count {
		if i > 0 {
			s.WriteString(", ")
		}
		if i == most || s.Len() > longest {
			s.WriteString("… (" + strconv.Itoa(count) + " in all)")
			break
		}
		part(i)
	}
	s.WriteString(closing)
}
