package cc

import (
	"regexp"
	"slices"
	"strings"
)

// defaultOptions come before the user's.
var defaultOptions = []string{
	"-shared", "-fPIC", "-O2", "-pthread",
	// From version 5 of the line tables, GNU ld names the wrong file.
	"-gdwarf-4",
	// A stack then shows every caller.
	"-fno-optimize-sibling-calls",
	// The linker names a function that nothing defines, and the C library stands in for none of the source's own.
	"-Wl,-z,defs,-Bsymbolic",
}

var (
	// hidesTypes matches the compiler's options that remove the types from a library, and that no later option undoes.
	hidesTypes = regexp.MustCompile(`^(-s|-gtoggle|-gsplit-dwarf(=.*)?|-fdebug-types-section)$`)
	// strips matches the linker's options that remove debug information.
	strips = regexp.MustCompile(`^(-s|-S|--?strip-(all|debug))$`)
)

// withDebugInformation changes a command so that its library describes its functions, which is how a call is
// checked. The options that it drops or overrides change no code.
func withDebugInformation(command []string) []string {
	var kept []string
	for i := 0; i < len(command); i++ {
		word := command[i]
		switch {
		case word == "-Xlinker" && i+1 < len(command):
			i++
			if !strips.MatchString(command[i]) {
				kept = append(kept, word, command[i])
			}
		case strings.HasPrefix(word, "-Wl,"):
			parts := slices.DeleteFunc(strings.Split(word, ","), strips.MatchString)
			if len(parts) > 1 {
				kept = append(kept, strings.Join(parts, ","))
			}
		case !hidesTypes.MatchString(word):
			kept = append(kept, word)
		}
	}
	// This overrides -g0 and -g1.
	return append(kept, "-g")
}
