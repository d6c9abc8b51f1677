package exports

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"
)

// Kind is a sort of C type.
type Kind uint8

// The kinds. Compound is a struct, a union or a complex number.
const (
	Unknown Kind = iota
	Void
	Integer
	Pointer
	Floating
	Compound
)

// Type is the type of a parameter or a result.
type Type struct {
	Kind Kind
	Size int64
	// Name is as C spells it, without qualifiers.
	Name string
}

// Prototype is what a function takes and gives.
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

// Prototype gives that of a function with C's linkage, or nil if the library has no debug information on it.
func (l *Library) Prototype(name string) *Prototype {
	i := slices.IndexFunc(l.symbols, func(s elf.Symbol) bool { return s.Name == name && l.isCode(s) })
	data, err := l.dwarf()
	if i < 0 || err != nil {
		return nil
	}
	entries := data.Reader()
	// An assembler describes every function as one without parameters.
	const assembly = 0x8001
	if unit, err := entries.SeekPC(l.symbols[i].Value); err != nil || unit.Val(dwarf.AttrLanguage) == int64(assembly) {
		return nil
	}
	for e, _ := entries.Next(); e != nil && e.Tag != 0; e, _ = entries.Next() {
		if e.Tag == dwarf.TagSubprogram && e.Val(dwarf.AttrName) == name && e.Val(dwarf.AttrDeclaration) == nil && e.Val(dwarf.AttrLinkageName) == nil {
			return prototypeOf(data, e, entries)
		}
		entries.SkipChildren()
	}
	return nil
}

func prototypeOf(data *dwarf.Data, function *dwarf.Entry, children *dwarf.Reader) *Prototype {
	p := &Prototype{Result: typeOf(data, function)}
	for more := function.Children; more; children.SkipChildren() {
		switch e, _ := children.Next(); {
		case e == nil || e.Tag == 0:
			more = false
		case e.Tag == dwarf.TagFormalParameter:
			p.Parameters = append(p.Parameters, typeOf(data, e))
		case e.Tag == dwarf.TagUnspecifiedParameters:
			p.Variadic = true
		}
	}
	// -g1 describes every function as one that takes and gives nothing, and does not call that a prototype.
	if len(p.Parameters) == 0 && p.Result.Kind == Void && function.Val(dwarf.AttrPrototyped) == nil {
		return nil
	}
	return p
}

func typeOf(data *dwarf.Data, e *dwarf.Entry) Type {
	offset, has := e.Val(dwarf.AttrType).(dwarf.Offset)
	if !has {
		return Type{Kind: Void, Name: "void"}
	}
	t, err := data.Type(offset)
	if err != nil {
		return Type{Name: "?"}
	}
	return Type{kindOf(t), t.Size(), nameOf(t)}
}

func kindOf(t dwarf.Type) Kind {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return kindOf(t.Type)
	case *dwarf.QualType:
		return kindOf(t.Type)
	case *dwarf.VoidType:
		return Void
	case *dwarf.IntType, *dwarf.UintType, *dwarf.CharType, *dwarf.UcharType, *dwarf.BoolType, *dwarf.EnumType:
		return Integer
	case *dwarf.PtrType:
		return Pointer
	case *dwarf.FloatType:
		return Floating
	case *dwarf.StructType, *dwarf.ComplexType:
		return Compound
	default:
		return Unknown
	}
}

func nameOf(t dwarf.Type) string {
	switch t := t.(type) {
	case *dwarf.QualType:
		return nameOf(t.Type)
	case *dwarf.PtrType:
		return strings.Replace(nameOf(t.Type)+" *", "* *", "**", 1)
	case *dwarf.EnumType:
		return "enum " + t.EnumName
	case *dwarf.FuncType:
		return "function"
	case *dwarf.UnsupportedType:
		return "?"
	default:
		return t.String()
	}
}
