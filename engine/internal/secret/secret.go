// Package secret keeps credentials out of all that the runner prints or writes.
//
// The process learns each credential where it comes in: the command line, the environment,
// a library's configuration. Text is masked where it goes out. A mask names the variable
// or var that held the credential, as in (masked:HF_TOKEN), so that a user can give it again.
// The list of credentials is global, like the environment that most of them come from.
package secret

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// shortest is the length from which a credential is masked in any text. A shorter
	// one would match by chance, so it is masked only where it stands under its name.
	shortest = 4
	// shortestGuess is the length from which a text counts that is only likely to be a credential.
	shortestGuess = 8
)

// credential is a text to hide. name is that of the variable or var that held it.
type credential struct{ name, value, mask string }

// table holds the credentials that are known at one time. It never changes.
type table struct {
	credentials []credential
	// spellings holds each text that replacer masks.
	spellings []string
	replacer  *strings.Replacer
}

var (
	// known is nil while there is no credential.
	known    atomic.Pointer[table]
	learning sync.Mutex
)

// Learn notes the credentials in the value of a variable or a var, if it has any.
func Learn(name, value string) { LearnPart(name, name, value) }

// LearnPart is [Learn] for a part of a value, such as a map's field. path is the part's full name.
func LearnPart(name, path, value string) {
	for _, found := range find(path, value) {
		add(name, found)
	}
}

// LearnCommand notes the credentials among the words of a command.
func LearnCommand(name string, words []string) {
	for _, found := range findInCommand(words) {
		add(name, found)
	}
}

// LearnEnvironment notes the credentials in a list of NAME=value. A variable that is not
// recorded can leak only if a process prints it. Its value counts only if it is long,
// or else some other service's PASSWORD=test would mask that word in every case's id.
func LearnEnvironment(environ []string, recorded func(name string) bool) {
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(entry, "=")
		for _, found := range find(name, value) {
			if recorded(name) || len(found) >= shortestGuess {
				add(name, found)
			}
		}
	}
}

var notInMasks = regexp.MustCompile(`[^\pL\pN_.-]`)

func add(name, value string) {
	learning.Lock()
	defer learning.Unlock()
	credentials := slices.Clone(all())
	label := notInMasks.ReplaceAllString(name, "_")
	number := 1
	for _, c := range credentials {
		if c.name == name && c.value == value {
			return
		}
		if c.name == name {
			number++
		}
	}
	// Two values of one axis must still give two ids.
	if number > 1 {
		label += fmt.Sprintf(":%d", number)
	}
	known.Store(newTable(append(credentials, credential{name, value, "(masked:" + label + ")"})))
}

func all() []credential {
	if t := known.Load(); t != nil {
		return t.credentials
	}
	return nil
}

func newTable(credentials []credential) *table {
	t := &table{credentials: credentials}
	var pairs [][2]string
	for _, c := range credentials {
		// A mask stays as it is, even if it has a credential in it by chance.
		pairs = append(pairs, [2]string{c.mask, c.mask})
		if len(c.value) < shortest {
			pairs = append(pairs, c.inContext()...)
			continue
		}
		for _, spelling := range spellings(c.value) {
			t.spellings = append(t.spellings, spelling)
			pairs = append(pairs, [2]string{spelling, c.mask})
		}
	}
	// The replacer takes the first pair that matches, and one credential may start with another.
	slices.SortStableFunc(pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range pairs {
		flat = append(flat, pair[:]...)
	}
	t.replacer = strings.NewReplacer(flat...)
	return t
}

// inContext gives the replacements for a short credential: after its name, and in a URL.
func (c credential) inContext() [][2]string {
	return [][2]string{
		{c.name + "=" + c.value, c.name + "=" + c.mask},
		{":" + c.value + "@", ":" + c.mask + "@"},
	}
}

// spellings gives a credential as it may be printed: quoted, in or out of a URL, or line by line.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	list := []string{value, quoted[1 : len(quoted)-1], url.QueryEscape(value)}
	if plain, err := url.PathUnescape(value); err == nil && len(plain) >= shortest {
		list = append(list, plain)
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestGuess {
			list = append(list, line)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// Hide gives a text with a mask in place of each known credential.
func Hide(text string) string {
	if t := known.Load(); t != nil {
		return t.replacer.Replace(text)
	}
	return text
}

// hideUnder is [Hide] for the value of a variable. Its own credentials get its own
// masks, even if they are short or another variable holds them too.
func hideUnder(name, value string) string {
	for _, c := range all() {
		if c.name == name && c.value == value {
			return c.mask
		}
	}
	return Hide(value)
}

var masks = regexp.MustCompile(`\(masked:([\pL\pN_.-]+)(?::\d+)?\)`)

// Masked lists the names whose credentials a text has masks for.
func Masked(text string) (names []string) {
	if !strings.Contains(text, "(masked:") {
		return nil
	}
	for _, match := range masks.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Restore puts back each credential that is known under the name in its mask, if that name is allowed.
func Restore(text string, allowed func(name string) bool) string {
	for _, c := range all() {
		if allowed(c.name) {
			text = strings.ReplaceAll(text, c.mask, c.value)
		}
	}
	return text
}
