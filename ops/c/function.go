package c

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/ianlancetaylor/demangle"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/elfsymbols"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
)

// function is a function that has been looked up in its library.
type function struct {
	address unsafe.Pointer
	// prototype is nil without debug information.
	prototype *debuginfo.Prototype
}

// find looks a function up, once.
func (l *library) find(c ops.Call, name string) (function, error) {
	if found, known := l.functions[name]; known {
		return found, nil
	}
	if !l.mayOffer(name) {
		return function{}, l.missing(name)
	}
	address, err := l.loaded.Symbol(name)
	if err != nil {
		return function{}, l.missing(name)
	}
	if elfsymbols.HasLastingEffect(name) {
		if err := l.expectLastingChanges(c); err != nil {
			return function{}, err
		}
	}
	// The loader's address is that of the code that will run, also where a resolver or a version chooses it.
	found := function{address: address, prototype: l.own.exports.Prototype(name, l.loaded.AddressInFile(address))}
	l.functions[name] = found
	return found, nil
}

// mayOffer reports whether the loader may be asked for a function. Of a file, only its own functions count:
// the C library has an index, a step and a y0, which would stand in for a missing function of that name.
func (l *library) mayOffer(name string) bool {
	if slices.Contains(l.own.exports.Functions(), name) {
		return true
	}
	return l.ofMachine && !l.own.exports.IsVariable(name) && !strings.ContainsRune(name, 0)
}

// missing says why the library has no function of a name.
func (l *library) missing(name string) error {
	if l.own.exports.IsVariable(name) {
		return argument.Invalid("function", "%q is a variable of %s, and no function", name, l.name)
	}
	exported := l.own.exports.Functions()
	if symbols := mangledAs(name, exported); symbols != nil {
		return argument.Invalid("function", `%s has %q only as C++ (declare it extern "C", or call %s)`,
			l.name, name, strings.Join(symbols, " or "))
	}
	return argument.Invalid("function", "%s has no function %q, or it is static or hidden (%s)",
		l.name, name, describeExports(exported))
}

// mangledAs describes the first symbols of C++ functions that have a name, in any namespace and of any template.
func mangledAs(name string, symbols []string) []string {
	const mostListed = 5
	var found []string
	for _, symbol := range symbols {
		bare := demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)
		bare = abiTag.ReplaceAllString(bare, "")
		if len(found) < mostListed && (bare == name || strings.HasSuffix(bare, "::"+name)) {
			found = append(found, symbol)
		}
	}
	if len(found) > 1 {
		for i, symbol := range found {
			found[i] += " for " + demangle.Filter(symbol)
		}
	}
	return found
}

// abiTag matches the mark that GCC gives a function which returns a std::string, for example.
var abiTag = regexp.MustCompile(`\[abi:\w+\]`)

func describeExports(functions []string) string {
	const mostListed = 20
	// A C++ library also exports the parts of the standard library that it has instantiated.
	functions = slices.DeleteFunc(slices.Clone(functions), runtimeSymbol.MatchString)
	switch {
	case len(functions) == 0:
		return "it exports none"
	case len(functions) > mostListed:
		return fmt.Sprintf("`nm -D` lists its %d", len(functions))
	default:
		return "it exports: " + strings.Join(functions, ", ")
	}
}
