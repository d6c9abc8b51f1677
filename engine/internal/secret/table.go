package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// credential is a text to hide.
type credential struct {
	// name is that of the variable or var that held the credential.
	name  string
	value string
	mask  string
}

// table holds the credentials that are known at one time. It never changes, so readers need no lock.
type table struct {
	credentials []credential
	// spellings holds each text that replacer masks wherever it stands.
	spellings []string
	replacer  *strings.Replacer
}

var (
	// known is nil while there is no credential.
	known atomic.Pointer[table]
	// learning is held by the goroutine that replaces known.
	learning sync.Mutex
)

func knownCredentials() []credential {
	if t := known.Load(); t != nil {
		return t.credentials
	}
	return nil
}

// remember adds a credential to the known table, unless the table has it under this name.
func remember(name, value string) {
	learning.Lock()
	defer learning.Unlock()
	credentials := slices.Clone(knownCredentials())
	number := 1
	for _, c := range credentials {
		if c.name == name && c.value == value {
			return
		}
		if c.name == name {
			number++
		}
	}
	credentials = append(credentials, credential{name: name, value: value, mask: maskFor(name, number)})
	known.Store(newTable(credentials))
}

// notInMasks matches the characters of a name that [maskPattern] does not take.
var notInMasks = regexp.MustCompile(`[^\pL\pN_.-]`)

// maskFor gives the mask for a credential that is the first, second or a later one under its name.
// The masks are numbered, because two values of one axis must still give two ids.
func maskFor(name string, number int) string {
	label := notInMasks.ReplaceAllString(name, "_")
	if number > 1 {
		label += ":" + strconv.Itoa(number)
	}
	return "(masked:" + label + ")"
}

// replacement is a text to look for, with the text that takes its place.
type replacement struct{ from, to string }

func newTable(credentials []credential) *table {
	t := &table{credentials: credentials}
	var replacements []replacement
	for _, c := range credentials {
		// A mask stays as it is, even if it has a credential in it by chance.
		replacements = append(replacements, replacement{from: c.mask, to: c.mask})
		if len(c.value) < shortestMasked {
			replacements = append(replacements, c.replacementsInContext()...)
			continue
		}
		for _, spelling := range spellings(c.value) {
			t.spellings = append(t.spellings, spelling)
			replacements = append(replacements, replacement{from: spelling, to: c.mask})
		}
	}
	t.replacer = longestFirstReplacer(replacements)
	return t
}

// longestFirstReplacer gives a replacer that prefers the longest match, since one credential may start with another.
func longestFirstReplacer(replacements []replacement) *strings.Replacer {
	// A Replacer takes the first pair that matches.
	slices.SortStableFunc(replacements, func(a, b replacement) int { return cmp.Compare(len(b.from), len(a.from)) })
	var pairs []string
	for _, r := range replacements {
		pairs = append(pairs, r.from, r.to)
	}
	return strings.NewReplacer(pairs...)
}

// replacementsInContext gives the replacements for a short credential: after its name, and as the password of a URL.
func (c credential) replacementsInContext() []replacement {
	return []replacement{
		{from: c.name + "=" + c.value, to: c.name + "=" + c.mask},
		{from: ":" + c.value + "@", to: ":" + c.mask + "@"},
	}
}

// spellings gives a credential as it may be printed: quoted, in or out of a URL, or line by line.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	escaped := quoted[1 : len(quoted)-1]
	list := []string{value, escaped, url.QueryEscape(value)}
	if unescaped, err := url.PathUnescape(value); err == nil && len(unescaped) >= shortestMasked {
		list = append(list, unescaped)
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestGuess {
			list = append(list, line)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}
