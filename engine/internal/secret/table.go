package secret

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// reach says where a credential is masked.
type reach int

const (
	// everywhere is where a credential starts out.
	everywhere reach = iota
	// underItsName is for a text that would also match by chance. It is masked only after a label,
	// such as its own name or --password, and before the host of a URL.
	underItsName
	// acquitted is for a text that has turned out to be a setting.
	acquitted
)

// credential is a text to hide.
type credential struct {
	// name is the name of the variable or var that held the credential.
	name  string
	value string
	// printed, if set, is the value as steps get it.
	printed string
	mask    string
	reach   reach
	// doubtful says that a scenario may yet show the value to be a setting.
	doubtful bool
	// restored says that the value has taken the place of its mask in some scenario.
	restored bool
}

// table holds the credentials that are known at one time. It never changes, so readers need no lock.
type table struct {
	credentials []credential
	// spellings holds each text that is masked wherever it stands.
	spellings []string
	replacer  *strings.Replacer
	// numbers holds the mask of each short number. Such a number is not masked within a longer number.
	numbers map[string]string
	// labelled holds each credential whose reach is [underItsName].
	labelled []credential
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
func remember(added credential) {
	learning.Lock()
	defer learning.Unlock()
	credentials := slices.Clone(knownCredentials())
	taken := map[string]bool{}
	for i, c := range credentials {
		if c.name != added.name {
			continue
		}
		if c.value != added.value {
			taken[c.mask] = true
			continue
		}
		// A second source may remove the doubt.
		if c.doubtful && !added.doubtful && c.reach != acquitted {
			credentials[i].doubtful = false
			known.Store(newTable(credentials))
		}
		return
	}
	// After [reassign], the numbers of a name's masks may have gaps, so the next number may be taken.
	number := len(taken) + 1
	for taken[maskFor(added.name, number)] {
		number++
	}
	added.mask = maskFor(added.name, number)
	if len(added.value) < shortestMasked {
		added.reach = underItsName
	}
	known.Store(newTable(append(credentials, added)))
}

// lower narrows the reach of the chosen credentials. They stay in the table, so that no mask changes its number.
func lower(to reach, chosen func(credential) bool) {
	learning.Lock()
	defer learning.Unlock()
	credentials := slices.Clone(knownCredentials())
	for i, c := range credentials {
		if c.reach < to && chosen(c) {
			credentials[i].reach = to
			known.Store(newTable(slices.Clone(credentials)))
		}
	}
}

// noteRestored marks a known credential as restored.
func noteRestored(c credential) {
	learning.Lock()
	defer learning.Unlock()
	credentials := slices.Clone(knownCredentials())
	if i := slices.Index(credentials, c); i >= 0 && !c.restored {
		credentials[i].restored = true
		known.Store(newTable(credentials))
	}
}

// reassign gives masks to the credentials of a name, in order.
// It does nothing unless there is one mask for each, and none of them has been restored.
func reassign(name string, masks []string) {
	learning.Lock()
	defer learning.Unlock()
	credentials := slices.Clone(knownCredentials())
	var named []*credential
	for i, c := range credentials {
		if c.name == name {
			named = append(named, &credentials[i])
		}
	}
	if len(named) != len(masks) || slices.ContainsFunc(named, func(c *credential) bool { return c.restored }) {
		return
	}
	for i, c := range named {
		c.mask = masks[i]
	}
	known.Store(newTable(credentials))
}

// notInMasks matches the characters of a name that [maskPattern] does not take.
var notInMasks = pattern(`[^\pL\pN_.-]`)

// maskFor gives the mask for a credential that is the first, second or a later one under its name.
// The masks are numbered, because two values of one axis must still give two ids.
func maskFor(name string, number int) string {
	label := notInMasks().ReplaceAllString(name, "_")
	if number > 1 {
		label += ":" + strconv.Itoa(number)
	}
	return "(masked:" + label + ")"
}

// replacement is a text to look for, with the text that takes its place.
type replacement struct{ from, to string }

var (
	// shortNumber matches a number that is short enough to be a part of another number by chance.
	shortNumber = pattern(`^\d{1,8}$`)
	wholeNumber = pattern(`\d+(\.\d+)*`)
)

func newTable(credentials []credential) *table {
	t := &table{credentials: credentials, numbers: map[string]string{}}
	var replacements []replacement
	for _, c := range credentials {
		if c.reach == acquitted {
			continue
		}
		// A mask stays as it is, even if it has a credential in it by chance.
		replacements = append(replacements, replacement{from: c.mask, to: c.mask})
		replacements = append(replacements, c.replacementsInContext()...)
		if c.reach == underItsName {
			t.labelled = append(t.labelled, c)
			continue
		}
		for _, spelling := range c.spellings() {
			t.spellings = append(t.spellings, spelling)
			if !shortNumber().MatchString(spelling) {
				replacements = append(replacements, replacement{from: spelling, to: c.mask})
			} else if t.numbers[spelling] == "" {
				t.numbers[spelling] = c.mask
			}
		}
	}
	t.replacer = longestFirstReplacer(replacements)
	return t
}

// hide gives a text with a mask in place of each of the table's credentials.
func (t *table) hide(text string) string {
	text = t.replacer.Replace(text)
	for _, c := range t.labelled {
		text = c.hideAfterLabels(text)
	}
	for number := range t.numbers {
		if strings.Contains(text, number) {
			return wholeNumber().ReplaceAllStringFunc(text, t.hideNumber)
		}
	}
	return text
}

func (t *table) hideNumber(number string) string {
	if mask, found := t.numbers[number]; found {
		return mask
	}
	return number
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

// replacementsInContext gives the replacements for a credential after its name, and before the host of a URL.
func (c credential) replacementsInContext() []replacement {
	var replacements []replacement
	for _, sign := range []string{"=", " = "} {
		replacements = append(replacements, replacement{from: c.name + sign + c.value, to: c.name + sign + c.mask})
	}
	if c.reach == underItsName {
		for _, sign := range []string{":", "://"} {
			replacements = append(replacements, replacement{from: sign + c.value + "@", to: sign + c.mask + "@"})
		}
	}
	return replacements
}

// spellings gives a credential as it may be printed: quoted, with or without a URL's escapes,
// without the backslashes that a shell removes, or line by line.
func (c credential) spellings() []string {
	value := c.value
	quoted := strconv.Quote(value)
	escaped := quoted[1 : len(quoted)-1]
	inSingleQuotes := strings.ReplaceAll(value, "'", "''")
	list := []string{value, escaped, inSingleQuotes, url.QueryEscape(value)}
	if len(c.printed) >= shortestMasked {
		list = append(list, c.printed)
	}
	if unescaped, err := url.PathUnescape(value); err == nil && len(unescaped) >= shortestMasked {
		list = append(list, unescaped)
	}
	if unescaped := strings.ReplaceAll(value, `\`, ""); len(unescaped) >= shortestMasked {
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
