package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// script is a scenario's steps, while they are being written.
type script struct {
	text strings.Builder
	// nameCounts counts the names that have been made of each stem.
	nameCounts map[string]int
}

// add writes a step: its op, its arguments, and its further keys. An argument or a key that is "" is left out.
func (s *script) add(op string, arguments []string, keys ...string) {
	var before, after []string
	for _, key := range present(keys) {
		// These keys say whether and why the op runs, so a reader needs them first.
		if name, _, _ := strings.Cut(key, ":"); slices.Contains([]string{"name", "if", "each"}, name) {
			before = append(before, key)
		} else {
			after = append(after, key)
		}
	}
	lines := slices.Concat(before, []string{fold(op, present(arguments))}, after)
	s.text.WriteString("  - " + strings.Join(lines, "\n    ") + "\n")
}

func present(items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" })
}

// fold spells an op with its arguments, over as many lines as they need.
func fold(op string, arguments []string) string {
	const indent, width = 4, 110
	text := op + ": {"
	start := indent + len(text)
	column := start
	for i, argument := range arguments {
		switch {
		case i == 0:
		case column+len(argument) > width:
			text += ",\n" + strings.Repeat(" ", start)
			column = start
		default:
			text += ", "
			column += len(", ")
		}
		text += argument
		column += len(argument)
	}
	return text + "}"
}

// newName gives a name that no step has yet: the stem, and from its second use on a number.
func (s *script) newName(stem string) string {
	s.nameCounts[stem]++
	if count := s.nameCounts[stem]; count > 1 {
		return stem + "_" + strconv.Itoa(count)
	}
	return stem
}

// entry spells one entry of a YAML map.
func entry(key string, value any) string { return fmt.Sprintf("%s: %v", key, value) }

// entryIf is entry, but gives "" unless the condition holds.
func entryIf(condition bool, key string, value any) string {
	if !condition {
		return ""
	}
	return entry(key, value)
}

// list spells a YAML list of numbers, of plain words, or of texts that are YAML already.
func list[T any](items ...T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// literal spells a value of the user's, so that none of its text is taken for a name or an expression.
func literal(value any) string {
	text, _ := json.Marshal(value) // The value has come from JSON.
	return strings.ReplaceAll(string(text), "$(", "$$(")
}
