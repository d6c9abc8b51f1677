package cc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Language is the language of a source, as a person would name it.
type Language string

// The languages.
const (
	C   Language = "C"
	CXX Language = "C++"
)

var languagesByExtension = map[string]Language{".c": C, ".cc": CXX, ".cpp": CXX, ".cxx": CXX}

// LanguageOf gives the language of a file by its name, or "".
func LanguageOf(name string) Language {
	return languagesByExtension[strings.ToLower(filepath.Ext(name))]
}

// operand gives the words that have a compiler read a file in this language.
func (l Language) operand(file string) []string {
	return []string{"-x", strings.ToLower(string(l)), file, "-x", "none"}
}

// compilerNames says where the compiler of a language is found.
type compilerNames struct{ variable, system, gnu, llvm string }

var namesByLanguage = map[Language]compilerNames{
	C:   {variable: "CC", system: "cc", gnu: "gcc", llvm: "clang"},
	CXX: {variable: "CXX", system: "c++", gnu: "g++", llvm: "clang++"},
}

// ErrNotFound means that the machine has no compiler for a language.
var ErrNotFound = errors.New("load a .so that was built elsewhere")

// Find gives the compiler that $CC or $CXX names, or else the system's, GCC's or LLVM's.
func (l Language) Find() (Compiler, error) {
	names := namesByLanguage[l]
	notFound := fmt.Errorf("it needs a %s compiler (install %s or %s, name one with %s, or %w)",
		l, names.gnu, names.llvm, names.variable, ErrNotFound)
	if words := strings.Fields(os.Getenv(names.variable)); len(words) > 0 {
		path, err := exec.LookPath(words[0])
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s names %s, which cannot be run: %w", names.variable, words[0], notFound)
		}
		return append(Compiler{path}, words[1:]...), nil
	}
	for _, name := range []string{names.system, names.gnu, names.llvm} {
		if path, err := exec.LookPath(name); err == nil {
			return Compiler{path}, nil
		}
	}
	return nil, notFound
}
