// Package debuginfo reads the prototypes of functions and kernels from DWARF.
//
// It reads the entries itself, since [dwarf.Data.Type] gives up on references,
// atomic types and many classes of C++, and does not tell a vector from an array.
package debuginfo

import (
	"debug/dwarf"
	"slices"
	"strings"
)

// Prototype holds the types of a function's parameters and of its result.
type Prototype struct {
	Parameters []Type
	Variadic   bool
	Result     Type
}

// String gives the parameters, as in "(char *, int, ...)".
func (p *Prototype) String() string {
	var names []string
	for _, t := range p.Parameters {
		names = append(names, t.Name)
	}
	if p.Variadic {
		names = append(names, "...")
	}
	return "(" + strings.Join(names, ", ") + ")"
}

const (
	// attrOldLinkageName holds a symbol before DWARF 4, and so in a cubin.
	attrOldLinkageName dwarf.Attr = 0x2007
	// The languages that are treated apart.
	languageC89      = 0x1
	languageC        = 0x2
	languageC99      = 0xc
	languageC11      = 0x1d
	languageAssembly = 0x8001
	// mostDepth bounds each chain of references, which may be a cycle in a damaged file.
	mostDepth = 64
)

// reader reads the debug information of one file. A damaged entry counts as absent.
type reader struct {
	data *dwarf.Data
}

// Function gives the prototype of the function with a symbol and an address, or nil if data does not tell it.
func Function(data *dwarf.Data, symbol string, address uint64) *Prototype {
	r := reader{data}
	unit, err := data.Reader().SeekPC(address)
	// An assembler describes every function as one without parameters.
	if err != nil || unit.Val(dwarf.AttrLanguage) == int64(languageAssembly) {
		return nil
	}
	functions := r.functions(unit, 0)
	found := slices.IndexFunc(functions, func(e *dwarf.Entry) bool { return r.symbol(e) == symbol })
	if found < 0 {
		// An alias has no entry of its own.
		found = slices.IndexFunc(functions, func(e *dwarf.Entry) bool { return r.startsAt(e, address) })
	}
	if found < 0 {
		return nil
	}
	return r.prototype(unit, functions[found])
}

// Functions gives the prototypes that data tells of the functions with these symbols.
func Functions(data *dwarf.Data, symbols []string) map[string]*Prototype {
	r := reader{data}
	prototypes := map[string]*Prototype{}
	for _, unit := range siblings(data.Reader()) {
		for _, function := range r.functions(unit, 0) {
			symbol := r.symbol(function)
			if slices.Contains(symbols, symbol) {
				prototypes[symbol] = r.prototype(unit, function)
			}
		}
	}
	return prototypes
}

// functions lists the definitions in a unit or a namespace.
func (r reader) functions(scope *dwarf.Entry, depth int) []*dwarf.Entry {
	var found []*dwarf.Entry
	for _, e := range r.children(scope) {
		switch {
		case e.Tag == dwarf.TagNamespace && depth < mostDepth:
			found = append(found, r.functions(e, depth+1)...)
		case e.Tag == dwarf.TagSubprogram && e.Val(dwarf.AttrDeclaration) == nil:
			found = append(found, e)
		}
	}
	return found
}

// symbol gives a function's mangled name, or else its plain name.
func (r reader) symbol(function *dwarf.Entry) string {
	for _, attribute := range []dwarf.Attr{dwarf.AttrLinkageName, attrOldLinkageName, dwarf.AttrName} {
		if name, has := r.attribute(function, attribute).(string); has {
			return name
		}
	}
	return ""
}

func (r reader) startsAt(function *dwarf.Entry, address uint64) bool {
	ranges, _ := r.data.Ranges(function)
	return slices.ContainsFunc(ranges, func(span [2]uint64) bool { return span[0] == address })
}

// prototype reads a function's entry. It gives nil if the unit tells no types.
func (r reader) prototype(unit, function *dwarf.Entry) *Prototype {
	// An optimized copy of a function may leave out parameters that its origin has.
	if origin := r.entry(function.Val(dwarf.AttrAbstractOrigin)); origin != nil {
		function = origin
	}
	p := &Prototype{Result: r.typeOf(function)}
	for _, e := range r.children(function) {
		switch e.Tag {
		case dwarf.TagFormalParameter:
			p.Parameters = append(p.Parameters, r.typeOf(e))
		case dwarf.TagUnspecifiedParameters:
			p.Variadic = true
		case tagParameterPack:
			for _, parameter := range r.children(e) {
				p.Parameters = append(p.Parameters, r.typeOf(parameter))
			}
		}
	}

	// Only a function of C that has a prototype is marked so. Any other needs a closer look.
	if r.attribute(function, dwarf.AttrPrototyped) == true {
		return p
	}
	// -g1 describes every function as one that takes and gives nothing, but has no types at all.
	if len(p.Parameters) == 0 && p.Result.Kind == Void && !r.hasTypes(unit) {
		return nil
	}
	if isC(unit) {
		p.promoteFloats()
	}
	return p
}

// tagParameterPack is gcc's entry around the parameters of a variadic template.
const tagParameterPack dwarf.Tag = 0x4108

func (r reader) hasTypes(unit *dwarf.Entry) bool {
	return slices.ContainsFunc(r.children(unit), func(e *dwarf.Entry) bool { return e.Tag == dwarf.TagBaseType })
}

func isC(unit *dwarf.Entry) bool {
	language, _ := unit.Val(dwarf.AttrLanguage).(int64)
	return slices.Contains([]int64{languageC89, languageC, languageC99, languageC11}, language)
}

// promoteFloats makes each float a double, as C does for a function that is defined in the old style.
func (p *Prototype) promoteFloats() {
	for i, t := range p.Parameters {
		if t.Kind == Floating && t.Size == 4 {
			p.Parameters[i].Basic = Basic{Kind: Floating, Size: 8, Name: "double"}
		}
	}
}

// entry gives the entry that an attribute's value refers to, or nil.
func (r reader) entry(reference any) *dwarf.Entry {
	offset, isOffset := reference.(dwarf.Offset)
	if !isOffset {
		return nil
	}
	entries := r.data.Reader()
	entries.Seek(offset)
	e, _ := entries.Next()
	return e
}

// attribute gives an attribute of an entry, or of the declaration or origin that the entry completes.
func (r reader) attribute(e *dwarf.Entry, name dwarf.Attr) any {
	for depth := 0; e != nil && depth < mostDepth; depth++ {
		if value := e.Val(name); value != nil {
			return value
		}
		earlier := e.Val(dwarf.AttrAbstractOrigin)
		if earlier == nil {
			earlier = e.Val(dwarf.AttrSpecification)
		}
		e = r.entry(earlier)
	}
	return nil
}

func (r reader) children(parent *dwarf.Entry) []*dwarf.Entry {
	if !parent.Children {
		return nil
	}
	entries := r.data.Reader()
	entries.Seek(parent.Offset)
	if _, err := entries.Next(); err != nil {
		return nil
	}
	return siblings(entries)
}

// siblings reads the entries up to the end of their list.
func siblings(entries *dwarf.Reader) []*dwarf.Entry {
	var list []*dwarf.Entry
	for {
		e, _ := entries.Next()
		if e == nil || e.Tag == 0 {
			return list
		}
		list = append(list, e)
		entries.SkipChildren()
	}
}
