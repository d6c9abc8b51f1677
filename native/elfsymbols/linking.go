package elfsymbols

import (
	"bytes"
	"debug/elf"
	"slices"
)

// gnuUnique is the binding of a variable of which a process has one, whichever libraries define it.
// g++ gives it to the static variables of inline functions and templates.
const gnuUnique = elf.STB_LOOS

// Needs lists the libraries that it is linked to, by the names that the loader looks for.
func (l *Library) Needs() []string {
	needed, _ := l.file.ImportedLibraries() // The loader names the damage.
	return needed
}

// Soname gives the name under which the loader takes it for a library that another needs, or "".
func (l *Library) Soname() string {
	names, _ := l.file.DynString(elf.DT_SONAME) // The loader names the damage.
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

// Imports reports whether it takes a symbol from another library.
func (l *Library) Imports(name string) bool {
	return slices.ContainsFunc(l.symbols,
		func(s elf.Symbol) bool { return s.Name == name && s.Section == elf.SHN_UNDEF })
}

// Defines reports whether it holds a function or a variable, even a hidden one unless it is stripped.
func (l *Library) Defines(name string) bool {
	isIt := func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF }
	return slices.ContainsFunc(l.symbols, isIt) || slices.ContainsFunc(l.ownSymbols(), isIt)
}

// Yields reports whether the library's own calls of an exported function go to the program's function of that name.
func (l *Library) Yields(name string) bool {
	symbolic, _ := l.file.DynValue(elf.DT_SYMBOLIC)
	flags, _ := l.file.DynValue(elf.DT_FLAGS)
	bindsItself := len(symbolic) > 0 || len(flags) > 0 && flags[0]&uint64(elf.DF_SYMBOLIC) != 0
	return !bindsItself && slices.Contains(l.Functions(), name)
}

// Mentions reports whether its constants hold a text.
func (l *Library) Mentions(text string) bool {
	constants := l.file.Section(".rodata")
	if constants == nil {
		return false
	}
	data, _ := constants.Data() // The loader names the damage.
	return bytes.Contains(data, []byte(text))
}

// UniqueVariables lists the variables that it would share with any library that has the same.
func (l *Library) UniqueVariables() (names []string) {
	for _, s := range l.symbols {
		if elf.ST_BIND(s.Info) == gnuUnique && s.Section != elf.SHN_UNDEF {
			names = append(names, s.Name)
		}
	}
	return names
}
