// Package elfsymbols reads a shared library's symbols and dependencies, from its file and without loading it.
package elfsymbols

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"scenariorunner/native/debuginfo"
)

// Library is the file of a shared library.
type Library struct {
	file *elf.File
	// symbols is the loader's table, of imports and exports.
	symbols []elf.Symbol
	dwarf   func() (*dwarf.Data, error)
	// ownSymbols gives the table that strip removes, which also has the hidden symbols.
	ownSymbols func() []elf.Symbol
}

// Read reads a library, and goes on using content. Its errors start with "it".
func Read(content io.ReaderAt) (*Library, error) {
	var magic [len(elf.ELFMAG)]byte
	_, _ = content.ReadAt(magic[:], 0) // A short file leaves zeros.
	if string(magic[:]) != elf.ELFMAG {
		return nil, errors.New("it is not a shared library")
	}
	file, err := elf.NewFile(content)
	if err != nil {
		return nil, fmt.Errorf("it is damaged or cut short (%w)", err)
	}
	if file.Type != elf.ET_DYN {
		return nil, errors.New("it is not a shared library (link it with -shared)")
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, fmt.Errorf("it has no table of symbols (%w)", err)
	}
	ownSymbols := sync.OnceValue(func() []elf.Symbol {
		own, _ := file.Symbols() // A stripped library has none.
		return own
	})
	return &Library{file: file, symbols: symbols, dwarf: sync.OnceValues(file.DWARF), ownSymbols: ownSymbols}, nil
}

var machinesByArchitecture = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// CheckMachine refuses a library for another processor than this one, which the loader would call absent.
func (l *Library) CheckMachine() error {
	own, known := machinesByArchitecture[runtime.GOARCH]
	if known && own != l.file.Machine {
		return fmt.Errorf("it is built for %s, and this machine is %s", l.file.Machine, own)
	}
	return nil
}

// Functions lists the symbols of the functions that the library exports, sorted.
func (l *Library) Functions() []string {
	var names []string
	for _, s := range l.symbols {
		if l.isExportedCode(s) {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isExportedCode goes by a symbol's section, since a function in assembly may have no type.
func (l *Library) isExportedCode(s elf.Symbol) bool {
	hasSection := s.Section != elf.SHN_UNDEF && int(s.Section) < len(l.file.Sections)
	if !hasSection || elf.ST_BIND(s.Info) == elf.STB_LOCAL || elf.ST_TYPE(s.Info) == elf.STT_OBJECT {
		return false
	}
	return l.file.Sections[s.Section].Flags&elf.SHF_EXECINSTR != 0
}

// IsVariable reports whether the library exports data of that name.
func (l *Library) IsVariable(name string) bool {
	return slices.ContainsFunc(l.symbols, func(s elf.Symbol) bool {
		return s.Name == name && s.Section != elf.SHN_UNDEF && !l.isExportedCode(s)
	})
}

// Prototype gives the prototype of the function whose code starts at an address of the file,
// or nil if the library has no debug information on it.
func (l *Library) Prototype(name string, address uint64) *debuginfo.Prototype {
	data, err := l.dwarf()
	if err != nil {
		return nil
	}
	return debuginfo.Function(data, name, address)
}
