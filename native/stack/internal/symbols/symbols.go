// Package symbols names the addresses of a binary, from its symbols and its DWARF.
package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"regexp"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/stack"
)

// Binary is an open ELF file. A nil one knows no names.
type Binary struct {
	symbols []elf.Symbol
	dwarf   func() (*dwarf.Data, error)
}

// New reads a file's symbols, or the dynamic ones if it is stripped.
func New(file *elf.File) *Binary {
	symbols, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	return &Binary{symbols: append(dynamic, symbols...), dwarf: sync.OnceValues(file.DWARF)}
}

// Function names the function that holds an address, or gives "". The nearest symbol before it would often be another's.
func (b *Binary) Function(address uint64) (name string) {
	if b == nil {
		return ""
	}
	for _, s := range b.symbols {
		holds := elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && address-s.Value < s.Size
		// Of several names for one function, the shortest is the public one.
		if holds && (name == "" || len(s.Name) < len(name)) {
			name = s.Name
		}
	}
	return readable(name)
}

var cgoGlue = regexp.MustCompile(`^_cgo_[0-9a-f]+_C2?func_`)

// readable gives a name as its source has it, without the compiler's endings such as ".cold".
func readable(name string) string {
	name, _, _ = strings.Cut(name, ".")
	return cgoGlue.ReplaceAllString(demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams), stack.CgoPrefix)
}

// Source gives the frames at an address, the inlined ones first, or nil without a line table. Their Library is not set.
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
	frames := []stack.Frame{{Function: b.Function(address)}}
	frames[0].File, frames[0].Line = lineAt(lines, address)
	for _, call := range inlinedAt(data, entries, address) {
		inner := frames[0]
		inner.Function, inner.Inlined = nameOf(data, call), true
		line, _ := call.Val(dwarf.AttrCallLine).(int64)
		frames[0].File, frames[0].Line = "", int(line)
		if i, ok := call.Val(dwarf.AttrCallFile).(int64); ok && uint64(i) < uint64(len(lines.Files())) && lines.Files()[i] != nil {
			frames[0].File = lines.Files()[i].Name
		}
		frames = append([]stack.Frame{inner}, frames...)
	}
	return frames
}

// lineAt reads the whole table, whose parts are in no order once a compiler has moved cold code away.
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
func inlinedAt(data *dwarf.Data, entries *dwarf.Reader, address uint64) (calls []*dwarf.Entry) {
	for {
		e, err := entries.Next()
		if err != nil || e == nil || e.Tag == dwarf.TagCompileUnit {
			return calls
		}
		if e.Tag != dwarf.TagSubprogram && e.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := data.Ranges(e)
		holds := false
		for _, r := range ranges {
			holds = holds || r[0] <= address && address < r[1]
		}
		if holds && e.Tag == dwarf.TagInlinedSubroutine {
			calls = append(calls, e)
		} else if !holds && ranges != nil {
			entries.SkipChildren()
		}
	}
}

// nameOf follows an inlined call to its function's declaration.
func nameOf(data *dwarf.Data, e *dwarf.Entry) (name string) {
	for range 4 {
		if mangled, ok := e.Val(dwarf.AttrLinkageName).(string); ok && strings.HasPrefix(mangled, "_Z") {
			return readable(mangled)
		} else if plain, ok := e.Val(dwarf.AttrName).(string); ok {
			name = plain
		}
		origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			origin, ok = e.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
		entries := data.Reader()
		entries.Seek(origin)
		if e, _ = entries.Next(); !ok || e == nil {
			break
		}
	}
	return name
}
