package exprvalue

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/secret"
)

// The limits on how much of a value a message shows.
const (
	maxShownCharacters = 200
	maxShownItems      = 12
	maxShownFields     = 40
	// maxShownBytes bounds the whole text. Containers that share their parts could otherwise double it at each level.
	maxShownBytes = 2000
)

// Show gives a value for a message, cut short if it is long.
func Show(v any) string {
	var w valueWriter
	w.writeValue(v)
	return w.String()
}

type valueWriter struct{ strings.Builder }

func (w *valueWriter) writeValue(v any) {
	switch v := v.(type) {
	case string:
		w.writeQuoted(v)
	case nil:
		w.WriteString("null")
	case Hole:
		w.WriteString("(left out)")
	case Cut:
		w.WriteString("(too long)")
	case Unknown:
		w.WriteString("…")
	default:
		w.writeScalarOrContainer(v)
	}
}

func (w *valueWriter) writeQuoted(text string) {
	// The mask comes first, because a credential that has been cut short could no longer be found.
	text = secret.Hide(text)
	shown := shortened(text)
	w.WriteString(strconv.Quote(shown))
	if len(shown) < len(text) {
		w.WriteString("…")
	}
}

func (w *valueWriter) writeScalarOrContainer(v any) {
	if text, ok := Text(v); ok {
		w.WriteString(text)
		return
	}
	if items, ok := Items(v); ok {
		w.WriteString("[")
		w.writeParts(len(items), maxShownItems, func(i int) { w.writeValue(items[i]) })
		w.WriteString("]")
		return
	}
	if fields, ok := Fields(v); ok {
		names := slices.Sorted(maps.Keys(fields))
		w.WriteString("{")
		w.writeParts(len(names), maxShownFields, func(i int) {
			w.WriteString(shortened(names[i]) + ": ")
			w.writeValue(fields[names[i]])
		})
		w.WriteString("}")
		return
	}
	_, _ = fmt.Fprint(w, v)
}

// writeParts writes the first items or fields of a container that has count of them, with commas between.
func (w *valueWriter) writeParts(count, most int, writePart func(i int)) {
	for i := range count {
		if i > 0 {
			w.WriteString(", ")
		}
		if i == most || w.Len() > maxShownBytes {
			w.WriteString("… (" + strconv.Itoa(count) + " in all)")
			return
		}
		writePart(i)
	}
}

func shortened(text string) string {
	return fmt.Sprintf("%.*s", maxShownCharacters, text)
}
