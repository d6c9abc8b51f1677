package elfsymbols

import (
	"bytes"
	"debug/elf"
	"slices"
)

// gnuUnique is the binding of a variable of which a process has one, whichever libraries define it.
// g++ gives it to the static variables of inline functions and templates.
const gnuUnique = elf.STB_LOOS

// Needs lists the libraries that the library is linked to, by the names that the loader looks for.
func (l *Library) Needs() []string {
	needed, _ := l.file.ImportedLibraries() // The loader names the damage.
	return needed
}

// Soname gives the name by which other libraries are linked to the library, or "".
func (l *Library) Soname() string {
	names, _ := l.file.DynString(elf.DT_SONAME) // The loader names the damage.
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

// Imports reports whether the library takes a symbol from another library.
func (l *Library) Imports(name string) bool {
	return slices.ContainsFunc(l.symbols,
		func(s elf.Symbol) bool { return s.Name == name && s.Section == elf.SHN_UNDEF })
}

// Defines reports whether the library holds a function or a variable. A hidden one counts until it is stripped.
func (l *Library) Defines(name string) bool {
	isDefinition := func(s elf.Symbol) bool { return s.Name == name && s.Section != elf.SHN_UNDEF }
	return slices.ContainsFunc(l.symbols, isDefinition) || slices.ContainsFunc(l.ownSymbols(), isDefinition)
}

// Yields reports whether the library's own calls of an exported function go to the program's function of that name.
func (l *Library) Yields(name string) bool {
	symbolic, _ := l.file.DynValue(elf.DT_SYMBOLIC)
	bindsItself := len(symbolic) > 0 || l.hasFlag(elf.DT_FLAGS, uint64(elf.DF_SYMBOLIC))
	return !bindsItself && slices.Contains(l.Functions(), name)
}

// hasFlag reports whether a flag is set in an entry of the library's dynamic section.
func (l *Library) hasFlag(entry elf.DynTag, flag uint64) bool {
	values, _ := l.file.DynValue(entry) // The loader names the damage.
	return len(values) > 0 && values[0]&flag != 0
}

// Mentions reports whether the library's constants hold a text.
func (l *Library) Mentions(text string) bool {
	constants := l.file.Section(".rodata")
	if constants == nil {
		return false
	}
	data, _ := constants.Data() // The loader names the damage.
	return bytes.Contains(data, []byte(text))
}

// UniqueVariables lists the variables that the library would share with any other that defines them.
func (l *Library) UniqueVariables() []string {
	var names []string
	for _, s := range l.symbols {
		if elf.ST_BIND(s.Info) == gnuUnique && s.Section != elf.SHN_UNDEF {
			names = append(names, s.Name)
		}
	}
	return names
}
