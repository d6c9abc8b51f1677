package model

import "fmt"

// buffer is memory that a step has allocated.
type buffer struct {
	name string
	size int
}

// allocation describes a buffer to allocate.
type allocation struct {
	// stem starts the buffer's name.
	stem   string
	by     side
	size   int
	memory string
	// fill is "" for random bytes.
	fill string
}

// untouched fills the room that no transfer may write.
const untouched = "{byte: 0xee}"

// alloc writes the step that allocates a buffer.
func (m *model) alloc(b *block, a allocation) buffer {
	name := m.newName(a.stem)
	if a.memory != hostMemory {
		m.usesGPU = true
	}
	arguments := list(
		pair("size", sizeText(a.size)),
		when(a.memory != hostMemory, pair("memory", a.memory)),
		when(a.fill != "", pair("fill", a.fill)))
	b.add("mem.alloc", arguments, m.procKey(a.by), "as: "+name)
	return buffer{name: name, size: a.size}
}

// newFill gives a fill that no other transfer has.
func (m *model) newFill() string {
	m.fills++
	return fmt.Sprintf("{seed: %d}", m.fills)
}

// view writes the step that makes a view of a buffer, and gives the view's name.
func (m *model) view(b *block, of buffer, offset, size int) string {
	name := m.newName("part")
	arguments := list(
		pair("buffer", of.name),
		when(offset > 0, pair("offset", sizeText(offset))),
		pair("size", sizeText(size)))
	b.add("mem.view", arguments, "as: "+name)
	return name
}

// bufferArgument gives the argument that passes a buffer: whole, or cut into an iov of nearly equal parts.
func (m *model) bufferArgument(b *block, of buffer, cuts int) string {
	if cuts == 0 {
		return pair("buffer", of.name)
	}
	count := cuts + 1
	var views []string
	for i := range count {
		from := of.size * i / count
		to := of.size * (i + 1) / count
		views = append(views, m.view(b, of, from, to-from))
	}
	return "buffers: [" + list(views...) + "]"
}

// compare writes the steps which check that a buffer starts with size bytes of a fill, and that its rest is untouched.
func (m *model) compare(b *block, got buffer, size int, fill string) {
	check := func(actual, expected string) {
		b.add("compare", list(pair("actual", actual), pair("expected", expected)))
	}
	if size == got.size {
		check(got.name, fill)
		return
	}
	check(m.view(b, got, 0, size), fill)
	check(m.view(b, got, size, got.size-size), untouched)
}
