// Package secret keeps credentials out of everything that the runner prints or writes.
//
// The process learns each credential where it comes in: the command line, the environment,
// a library's configuration, a scenario. Text is masked where it goes out. A mask names the variable
// or var that held the credential, as in (masked:HF_TOKEN), so that a user can give it again.
// The list of credentials is global, like the environment that most of them come from.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// shortestMasked is the length from which a credential is masked in any text. A shorter
	// credential would match by chance, so its reach is only [underItsName].
	shortestMasked = 4
	// shortestGuess is the length from which a text is masked that is only likely to be a credential.
	shortestGuess = 8
)

// pattern gives a function that returns a regular expression, and compiles it on the first call.
// The package has dozens of expressions, which every worker would otherwise compile at its start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Remember notes texts that are credentials for certain.
func Remember(name string, values ...string) {
	for _, value := range values {
		remember(credential{name: name, value: value, reach: everywhere})
	}
}

// Learn notes the credentials in the value of a recorded variable, if the value has any.
func Learn(name, value string) { Remember(name, environmentFinder.inValue(name, value)...) }

// LearnPassed notes the credentials in the value of any other variable that a scenario sets.
func LearnPassed(name, value string) {
	Remember(name, WrittenInVariable(name, value)...)
}

// SetPart is a scalar in the value of a --set.
type SetPart struct {
	// Name is the var's name. Path adds the keys that lead to the scalar.
	Name, Path string
	// Text is the scalar as it was typed, and Printed as steps get it: a number loses its leading zeros.
	Text, Printed string
}

// LearnSet notes the credentials in a part of a --set. The scenarios may yet [Acquit] some.
func LearnSet(part SetPart) {
	evident := evidentFinder.inValue(part.Path, part.Text)
	for _, found := range setFinder.inValue(part.Path, part.Text) {
		c := credential{name: part.Name, value: found}
		if found == part.Text {
			c.printed = part.Printed
			c.doubtful = meaningOf(part.Path) != certain
		} else {
			c.doubtful = !slices.Contains(evident, found)
		}
		remember(c)
	}
}

// LearnStoredSet is [LearnSet] for stored results, which come without their scenarios.
// It notes only evident credentials, so that a value which was acquitted in the run stays as it is.
func LearnStoredSet(part SetPart) {
	Remember(part.Name, evidentFinder.inValue(part.Path, part.Text)...)
}

// LearnCommand notes the credentials among the words of a command.
func LearnCommand(name string, words []string) { Remember(name, environmentFinder.inCommand(words)...) }

// LearnEnvironment notes the credentials in a list of NAME=value. A variable that is not
// recorded can leak only if a process prints it. Its value counts only if it is long,
// or else some other service's PASSWORD=test would mask that word in every case's id.
func LearnEnvironment(environ []string, recorded func(name string) bool) {
	// The order decides which name a mask gets if two variables hold the same credential.
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(entry, "=")
		for _, found := range environmentFinder.inValue(name, value) {
			if recorded(name) || len(found) >= shortestGuess {
				Remember(name, found)
			}
		}
	}
}

// Hide gives a text with a mask in place of each known credential.
func Hide(text string) string {
	if t := known.Load(); t != nil {
		return t.hide(text)
	}
	return text
}

// hideUnder is [Hide] for the value of a variable. A value that is a credential gets the
// mask of this variable, even if it is short or another variable holds it too.
func hideUnder(name, value string) string {
	for _, c := range knownCredentials() {
		if c.name == name && c.value == value && c.reach != acquitted {
			return c.mask
		}
	}
	return Hide(value)
}

// maskPattern matches a mask. Its group is the name.
var maskPattern = pattern(`\(masked:([\pL\pN_.-]+)(?::\d+)?\)`)

// Masked lists the names whose credentials a text has masks for.
func Masked(text string) []string {
	if !strings.Contains(text, "(masked:") {
		return nil
	}
	var names []string
	for _, match := range maskPattern().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// MasksIn lists the masks in a text.
func MasksIn(text string) []string { return maskPattern().FindAllString(text, -1) }

// RenameMasks replaces every mask in a text with (masked:NAME:NUMBER), or with (masked:NAME) if number is 1.
func RenameMasks(text, name string, number int) string {
	return maskPattern().ReplaceAllLiteralString(text, maskFor(name, number))
}

// AssignMasks gives the masks in a text to the known credentials of the same names, so that [Restore] fills them in.
// Without it, the one value of `--set token=…` would have the mask (masked:token), and not fill in (masked:token:7).
//
// AssignMasks skips a name in two cases:
//   - The number of its credentials differs from the number of its different masks in the text.
//   - [Restore] has already used one of its credentials, which must not fill in a second mask.
func AssignMasks(text string) {
	masksByName := map[string][]string{}
	for _, match := range maskPattern().FindAllStringSubmatch(text, -1) {
		mask, name := match[0], match[1]
		if !slices.Contains(masksByName[name], mask) {
			masksByName[name] = append(masksByName[name], mask)
		}
	}
	byNumber := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for name, masks := range masksByName {
		slices.SortFunc(masks, byNumber)
		reassign(name, masks)
	}
}

// Restore puts back each credential that is known under the name in its mask, if that name is allowed.
func Restore(text string, allowed func(name string) bool) string {
	for _, c := range knownCredentials() {
		if allowed(c.name) && strings.Contains(text, c.mask) {
			text = strings.ReplaceAll(text, c.mask, c.value)
			noteRestored(c)
		}
	}
	return text
}
