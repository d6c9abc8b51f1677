package model

import (
	"fmt"
	"strconv"
	"strings"
)

// block is steps that follow each other. It may be filled after later ones have been written.
type block struct{ steps []string }

// add writes a step: its op, its arguments, and its further keys. Those that are "" are left out.
func (b *block) add(op, arguments string, keys ...string) {
	step := fmt.Sprintf("- %s: {%s}\n", op, arguments)
	for _, key := range keys {
		if key != "" {
			step += "  " + key + "\n"
		}
	}
	b.steps = append(b.steps, step)
}

// script is a scenario's steps, as they are written.
type script struct {
	blocks []*block
	// named counts the names of each stem.
	named map[string]int
}

// next gives a block at the end.
func (s *script) next() *block {
	s.blocks = append(s.blocks, &block{})
	return s.blocks[len(s.blocks)-1]
}

func (s *script) name(stem string) string {
	if s.named[stem]++; s.named[stem] == 1 {
		return stem
	}
	return stem + strconv.Itoa(s.named[stem])
}

// take gives the steps so far, indented, and starts afresh.
func (s *script) take(indent string) string {
	var text strings.Builder
	for _, b := range s.blocks {
		for line := range strings.Lines(strings.Join(b.steps, "")) {
			text.WriteString(indent + line)
		}
	}
	s.blocks = nil
	return text.String()
}

// when gives the text if the condition holds, and else "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func bytes(size int) string { return spell(size, "KiB", "MiB") }

// buffer is memory that a step has made.
type buffer struct {
	name string
	size int
}

// untouched fills the room that no transfer may write.
const untouched = "{byte: 0xee}"

// alloc writes the step for a buffer. With the fill "", its bytes are random.
func (m *model) alloc(b *block, by side, stem string, size int, memory, fill string) buffer {
	made := buffer{m.name(stem), size}
	m.gpu = m.gpu || memory != ""
	b.add("mem.alloc", "size: "+bytes(size)+when(memory != "", ", memory: "+memory)+when(fill != "", ", fill: "+fill), m.proc(by), "as: "+made.name)
	return made
}

// data gives a fill that no other transfer has.
func (m *model) data() string {
	m.seeds++
	return fmt.Sprintf("{seed: %d}", m.seeds)
}

func (m *model) view(b *block, of buffer, offset, size int) string {
	name := m.name("part")
	b.add("mem.view", fmt.Sprintf("buffer: %s%s, size: %s", of.name, when(offset > 0, ", offset: "+bytes(offset)), bytes(size)), "as: "+name)
	return name
}

// vector gives the argument that passes a buffer whole, or cut into an iov.
func (m *model) vector(b *block, of buffer, cuts int) string {
	if cuts == 0 {
		return "buffer: " + of.name
	}
	var parts []string
	for i := range cuts + 1 {
		from, to := of.size*i/(cuts+1), of.size*(i+1)/(cuts+1)
		parts = append(parts, m.view(b, of, from, to-from))
	}
	return "buffers: [" + strings.Join(parts, ", ") + "]"
}

// compare checks that a buffer starts with so many bytes of data, and that the rest is untouched.
func (m *model) compare(b *block, got buffer, size int, data string) {
	if size == got.size {
		b.add("compare", fmt.Sprintf("actual: %s, expected: %s", got.name, data))
		return
	}
	b.add("compare", fmt.Sprintf("actual: %s, expected: %s", m.view(b, got, 0, size), data))
	b.add("compare", fmt.Sprintf("actual: %s, expected: %s", m.view(b, got, size, got.size-size), untouched))
}
