package model

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// drawer draws a value for any setting of one syntax.
type drawer func(s setting, r *rand.Rand) string

var (
	// wordList matches a syntax such as <yes|no|try>.
	wordList = regexp.MustCompile(`^[<\[]([\w|]+)[>\]]$`)
	// keyedSizes matches a default such as host:512K,cuda:4M, whose syntax says only "string".
	keyedSizes = regexp.MustCompile(`^(\w+:\d+[KMG]?,?)+$`)
	// sizeAfterKey matches each size in such a default.
	sizeAfterKey = regexp.MustCompile(`:\w+`)
)

// kind is the sort of value that a setting takes.
type kind uint8

const (
	// unknownKind is of a setting whose values cannot be told from its description, such as a name or a path.
	unknownKind kind = iota
	wordKind
	sizeKind
	keyedSizesKind
	listKind
	countKind
	ratioKind
	bandwidthKind
	timeKind
)

func (s setting) kind() kind {
	says := func(words string) bool { return strings.Contains(s.syntax, words) }
	switch {
	case wordList.MatchString(s.syntax):
		return wordKind
	case says("memory units"):
		return sizeKind
	case keyedSizes.MatchString(s.defaultValue):
		return keyedSizesKind
	case says("list of: [") && strings.Contains(s.defaultValue, ","):
		return listKind
	case says("list of"):
		return unknownKind
	case says("unsigned") || says("integer"):
		return countKind
	case says("floating point"):
		return ratioKind
	case says("bandwidth"):
		return bandwidthKind
	case says("time value") && !strings.HasSuffix(s.name, "TIMEOUT"):
		// A timeout is never drawn, since a short one may fail a peer that is only slow.
		return timeKind
	}
	return unknownKind
}

// isSwitch reports whether the setting takes one of a few words, such as y and n.
func (s setting) isSwitch() bool { return s.kind() == wordKind }

// drawExtremeValue draws any value of a drawable setting's kind, and favours the extremes.
func (s setting) drawExtremeValue(r *rand.Rand) string {
	switch s.kind() {
	case wordKind:
		return drawWord(s, r)
	case sizeKind:
		return drawSize(s, r)
	case keyedSizesKind:
		return drawKeyedSizes(s, r)
	case listKind:
		return pick(r, strings.Split(s.defaultValue, ",")...)
	case countKind:
		return drawCount(s, r)
	case ratioKind:
		return pick(r, "0.01", "0.5", "0.99", "2", "100")
	case bandwidthKind:
		return pick(r, "1MBps", "100MBps", "1000GBps")
	case timeKind:
		return pick(r, "1ms", "20ms", "1s", "100s")
	}
	return s.defaultValue
}

func drawWord(s setting, r *rand.Rand) string { return pick(r, s.otherWords()...) }

// otherWords lists the words of a switch other than its default, or its only word.
func (s setting) otherWords() []string {
	words := strings.Split(wordList.FindStringSubmatch(s.syntax)[1], "|")
	isDefault := func(word string) bool {
		// UCX prints the defaults "yes" and "no" by their first letters.
		abbreviated := (word == "yes" || word == "no") && s.defaultValue == word[:1]
		return word == s.defaultValue || abbreviated
	}
	others := slices.DeleteFunc(slices.Clone(words), isDefault)
	if len(others) == 0 {
		return words
	}
	return others
}

// drawSize favours the extremes, and the edges of 8 and 16 bits. A pool holds
// hundreds of segments, so no size is far above both the default and those edges.
func drawSize(s setting, r *rand.Rand) string {
	size := 1 << (4 + r.IntN(15)) // A power of two, from 16 bytes to 256 KiB.
	switch r.IntN(11) {
	case 0, 7:
		return pick(r, "0", "0", "1", "inf", "auto")
	case 1, 2:
		size = 1 + r.IntN(300)
	case 3, 4:
		size = pick(r, 64<<10, 128<<10, 256<<10)
	case 5: // A size near the power of two.
		size += r.IntN(size) - size/2
	case 6: // A multiple of the default.
		defaultSize, _ := magnitude(s.defaultValue)
		multiple := int(defaultSize) * pick(r, 2, 8)
		size = max(size, min(multiple, 8<<20))
	}
	return spellSize(size, "k", "m")
}

// drawKeyedSizes gives all the keys of the default one drawn size.
func drawKeyedSizes(s setting, r *rand.Rand) string {
	return sizeAfterKey.ReplaceAllString(s.defaultValue, ":"+drawSize(s, r))
}

// drawCount draws a small count, or one that is derived from the default.
func drawCount(s setting, r *rand.Rand) string {
	counts := []int{0, 1, 1, 2, 3, 4, 8, 64}
	if defaultCount, numeric := magnitude(s.defaultValue); numeric {
		n := min(int(defaultCount), 1024)
		counts = append(counts, n/2, n+1, 2*n, 8*n)
	} else {
		counts = append(counts, 512, 4096)
	}
	return strconv.Itoa(pick(r, counts...))
}

// spellSize gives a size in the largest unit that divides it. kibi and mebi are the units' names.
func spellSize(size int, kibi, mebi string) string {
	switch {
	case size > 0 && size%(1<<20) == 0:
		return fmt.Sprint(size>>20, mebi)
	case size > 0 && size%(1<<10) == 0:
		return fmt.Sprint(size>>10, kibi)
	}
	return strconv.Itoa(size)
}

// quantity matches the number and the unit that a value starts with, after a key if it has one.
var quantity = regexp.MustCompile(`^(?:\w+:)?(\d+(?:\.\d+)?)([a-zA-Z]*)`)

// units holds the factor of each unit, to bytes, microseconds or bytes per second.
var units = map[string]float64{
	"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "g": 1 << 30, "gb": 1 << 30,
	"us": 1, "ms": 1e3, "s": 1e6,
	"mbps": 1 << 20, "gbps": 1 << 30,
}

// magnitude gives the number that a value starts with, in the smallest unit of its kind.
// It reports false if the value starts with no number, or has an unknown unit.
func magnitude(value string) (float64, bool) {
	found := quantity.FindStringSubmatch(value)
	if found == nil {
		return 0, false
	}
	number, _ := strconv.ParseFloat(found[1], 64) // The pattern admits only numbers.
	factor, known := units[strings.ToLower(found[2])]
	return number * factor, known
}
