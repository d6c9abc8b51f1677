// Package symbols names the addresses of a binary, from its symbols and its DWARF.
package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/stack"
)

// Binary is an open ELF file. A nil Binary knows no names.
type Binary struct {
	symbols []elf.Symbol
	dwarf   func() (*dwarf.Data, error)
}

// New reads a file's symbols. A stripped file has only its dynamic symbols.
func New(file *elf.File) *Binary {
	symbols, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	return &Binary{symbols: append(dynamic, symbols...), dwarf: sync.OnceValues(file.DWARF)}
}

// Function names the function that holds an address, or gives "". It does not fall back
// on the nearest symbol before the address, which often belongs to another function.
func (b *Binary) Function(address uint64) string {
	if b == nil {
		return ""
	}
	var name string
	for _, s := range b.symbols {
		isFunction := elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF
		if !isFunction || address < s.Value || address >= s.Value+s.Size {
			continue
		}
		// Of several names for one function, the shortest is the public name.
		if name == "" || len(s.Name) < len(name) {
			name = s.Name
		}
	}
	return readable(name)
}

var cgoGlue = regexp.MustCompile(`^_cgo_[0-9a-f]+_C2?func_`)

// readable gives a name as its source has it, without the compiler's endings such as ".cold".
func readable(name string) string {
	name, _, _ = strings.Cut(name, ".")
	name = demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams)
	return cgoGlue.ReplaceAllString(name, stack.CgoPrefix)
}

// Source gives the frames at an address, innermost first, or nil without a line table. Their Library is not set.
func (b *Binary) Source(address uint64) []stack.Frame {
	if b == nil {
		return nil
	}
	data, err := b.dwarf()
	if err != nil {
		return nil
	}
	entries := data.Reader()
	unit, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return nil
	}
	file, line := lineAt(lines, address)

	// Each function stands at the line where it makes the next inlined call, and the innermost at the address's line.
	var frames []stack.Frame
	frame := stack.Frame{Function: b.Function(address)}
	for _, call := range inlinedAt(data, entries, address) {
		frame.File, frame.Line = callSite(lines, call)
		frames = append(frames, frame)
		frame = stack.Frame{Function: nameOf(data, call), Inlined: true}
	}
	frame.File, frame.Line = file, line
	frames = append(frames, frame)
	slices.Reverse(frames)
	return frames
}

// callSite gives the place in the source of an inlined call.
func callSite(lines *dwarf.LineReader, call *dwarf.Entry) (file string, line int) {
	files := lines.Files()
	index, ok := call.Val(dwarf.AttrCallFile).(int64)
	if ok && index >= 0 && index < int64(len(files)) && files[index] != nil {
		file = files[index].Name
	}
	number, _ := call.Val(dwarf.AttrCallLine).(int64)
	return file, int(number)
}

// lineAt gives the place in the source of an address. It searches the whole table,
// whose parts are in no order once a compiler has moved cold code away.
func lineAt(lines *dwarf.LineReader, address uint64) (file string, line int) {
	var last, next dwarf.LineEntry
	for ; lines.Next(&next) == nil; last = next {
		if last.File != nil && !last.EndSequence && last.Address <= address && address < next.Address {
			return last.File.Name, last.Line
		}
	}
	return "", 0
}

// inlinedAt reads on through a unit, and gives the inlined calls that hold an address, outermost first.
func inlinedAt(data *dwarf.Data, entries *dwarf.Reader, address uint64) []*dwarf.Entry {
	var calls []*dwarf.Entry
	for {
		e, err := entries.Next()
		if err != nil || e == nil || e.Tag == dwarf.TagCompileUnit {
			return calls
		}
		if e.Tag != dwarf.TagSubprogram && e.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := data.Ranges(e)
		holds := slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
		if holds && e.Tag == dwarf.TagInlinedSubroutine {
			calls = append(calls, e)
		} else if !holds && ranges != nil {
			entries.SkipChildren()
		}
	}
}

// nameOf follows an inlined call to its function's declaration, and gives the function's name.
func nameOf(data *dwarf.Data, entry *dwarf.Entry) string {
	const mostLinks = 4 // Damaged DWARF could link in a circle.
	var name string
	for range mostLinks {
		// A mangled C++ name is best, because it includes the class and the namespace.
		if mangled, ok := entry.Val(dwarf.AttrLinkageName).(string); ok && strings.HasPrefix(mangled, "_Z") {
			return readable(mangled)
		}
		if plain, ok := entry.Val(dwarf.AttrName).(string); ok {
			name = plain
		}
		entry = originOf(data, entry)
		if entry == nil {
			break
		}
	}
	return name
}

// originOf gives the entry that an entry is an instance or a definition of, or nil.
func originOf(data *dwarf.Data, entry *dwarf.Entry) *dwarf.Entry {
	offset, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if !ok {
		offset, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset)
	}
	if !ok {
		return nil
	}
	entries := data.Reader()
	entries.Seek(offset)
	origin, _ := entries.Next()
	return origin
}
