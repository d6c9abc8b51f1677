package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// script is a scenario's steps, while they are being written.
type script struct {
	blocks []*block
	// nameCounts counts the names that have been made of each stem.
	nameCounts map[string]int
}

// block is a run of steps in a script. It may be filled after later blocks have been written.
type block struct{ steps []string }

// newBlock adds an empty block at the end of the script.
func (s *script) newBlock() *block {
	b := &block{}
	s.blocks = append(s.blocks, b)
	return b
}

// add writes a step: its op, its arguments, and its further keys. A key that is "" is left out.
func (b *block) add(op, arguments string, keys ...string) {
	step := fmt.Sprintf("- %s: {%s}\n", op, arguments)
	for _, key := range keys {
		if key != "" {
			step += "  " + key + "\n"
		}
	}
	b.steps = append(b.steps, step)
}

// newName gives a name that no step has yet: the stem, and from its second use on a number.
func (s *script) newName(stem string) string {
	s.nameCounts[stem]++
	if count := s.nameCounts[stem]; count > 1 {
		return stem + strconv.Itoa(count)
	}
	return stem
}

// takeText gives the steps so far, indented, and empties the script.
func (s *script) takeText(indent string) string {
	var text strings.Builder
	for _, b := range s.blocks {
		for line := range strings.Lines(strings.Join(b.steps, "")) {
			text.WriteString(indent + line)
		}
	}
	s.blocks = nil
	return text.String()
}

// list joins the items of a YAML map or list with commas. An item that is "" is left out.
func list(items ...string) string {
	present := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" })
	return strings.Join(present, ", ")
}

// pair gives one item of a YAML map.
func pair(key string, value any) string { return fmt.Sprintf("%s: %v", key, value) }

// expecting gives a step's `expect` key, with some fields of its result.
func expecting(fields ...string) string { return "expect: {" + list(fields...) + "}" }

// when gives the text if the condition holds, and else "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// sizeText spells a size for a scenario.
func sizeText(size int) string { return spellSize(size, "KiB", "MiB") }
