// Package elfsymbols reads what a shared library offers, from its file and without loading it.
package elfsymbols

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"scenariorunner/native/debuginfo"
)

// Library is the file of a shared library.
type Library struct {
	file    *elf.File
	symbols []elf.Symbol
	dwarf   func() (*dwarf.Data, error)
	// ownSymbols gives the table that strip removes, which also has the hidden symbols.
	ownSymbols func() []elf.Symbol
}

// Read reads a library, and goes on using content. Its errors start with "it".
func Read(content io.ReaderAt) (*Library, error) {
	var magic [len(elf.ELFMAG)]byte
	if _, _ = content.ReadAt(magic[:], 0); string(magic[:]) != elf.ELFMAG {
		return nil, errors.New("it is not a shared library")
	}
	file, err := elf.NewFile(content)
	if err != nil {
		return nil, fmt.Errorf("it is damaged or cut short (%w)", err)
	} else if file.Type != elf.ET_DYN {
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
	return &Library{file, symbols, sync.OnceValues(file.DWARF), ownSymbols}, nil
}

// CheckMachine refuses a library for another processor than this one, which the loader would call absent.
func (l *Library) CheckMachine() error {
	if own, known := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]; known && own != l.file.Machine {
		return fmt.Errorf("it is built for %s, and this machine is %s", l.file.Machine, own)
	}
	return nil
}

// Functions lists the symbols of the functions that it exports, sorted.
func (l *Library) Functions() (names []string) {
	for _, s := range l.symbols {
		if l.isCode(s) {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isCode goes by the section, since a function in assembly may have no type.
func (l *Library) isCode(s elf.Symbol) bool {
	return s.Section != elf.SHN_UNDEF && int(s.Section) < len(l.file.Sections) && elf.ST_BIND(s.Info) != elf.STB_LOCAL &&
		elf.ST_TYPE(s.Info) != elf.STT_OBJECT && l.file.Sections[s.Section].Flags&elf.SHF_EXECINSTR != 0
}

// IsVariable reports whether it exports data of that name.
func (l *Library) IsVariable(name string) bool {
	return slices.ContainsFunc(l.symbols, func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF && !l.isCode(s) })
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

// lasting matches the functions that leave something behind: what may run later, a setting of the process, or a hidden state of the C library.
var lasting = regexp.MustCompile(`^(` +
	`pthread_(key_)?create|thrd_create|tss_create|timer_create|alarm|setitimer|(__sysv_)?signal|sigaction|on_exit|dlm?open|__cxa_thread_atexit.*|` +
	`v?fork|clone|system|popen|posix_spawnp?|` +
	`(set|put|unset|clear)env|f?chdir|umask|(setr|pr)limit(64)?|setlocale|sigprocmask|pthread_sigmask|sched_setaffinity|pthread_setaffinity_np|` +
	`prctl|nice|setpriority|mlockall|mallopt|dup[23]|freopen(64)?|setv?buf|` +
	`s?rand(om)?|[dlms]rand48|seed48|(init|set)state|getopt(_long)?` +
	`)$`)

// Lasts reports whether a call of that function may change what later code in the process sees.
func Lasts(function string) bool { return lasting.MatchString(function) }

// plain matches the parts of the C library. That of C++ is none: it never unloads, and keeps what it has bound a symbol to.
var plain = regexp.MustCompile(`^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)`)

// Unloads reports whether closing the library leaves nothing of it, as far as its imports tell: no thread, handler or further library.
func (l *Library) Unloads() bool {
	needed, err := l.file.ImportedLibraries()
	flags, _ := l.file.DynValue(elf.DT_FLAGS_1)
	return err == nil && (len(flags) == 0 || flags[0]&uint64(elf.DF_1_NODELETE) == 0) &&
		!slices.ContainsFunc(needed, func(name string) bool { return !plain.MatchString(name) }) &&
		!slices.ContainsFunc(l.symbols, func(s elf.Symbol) bool {
			return elf.ST_BIND(s.Info) == gnuUnique || s.Section == elf.SHN_UNDEF && Lasts(s.Name)
		})
}
