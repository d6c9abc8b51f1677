package model

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// kind draws a value for any setting of one syntax.
type kind func(s setting, r *rand.Rand) string

var (
	wordList = regexp.MustCompile(`^[<\[]([\w|]+)[>\]]$`)
	// keyedSizes matches a default such as host:512K,cuda:4M, whose syntax says only "string".
	keyedSizes = regexp.MustCompile(`^(\w+:\d+[KMG]?,?)+$`)
	afterKey   = regexp.MustCompile(`:\w+`)
	quantity   = regexp.MustCompile(`^(?:\w+:)?(\d+(?:\.\d+)?)([a-zA-Z]*)`)
)

// kind is nil for a setting whose values cannot be told from its description, such as a name or a path.
func (s setting) kind() kind {
	says := func(words string) bool { return strings.Contains(s.syntax, words) }
	switch {
	case wordList.MatchString(s.syntax):
		return drawWord
	case says("memory units"):
		return drawSize
	case keyedSizes.MatchString(s.standard):
		return func(s setting, r *rand.Rand) string { return afterKey.ReplaceAllString(s.standard, ":"+drawSize(s, r)) }
	case says("list of: [") && strings.Contains(s.standard, ","):
		return func(s setting, r *rand.Rand) string { return pick(r, strings.Split(s.standard, ",")...) }
	case says("list of"):
		return nil
	case says("unsigned") || says("integer"):
		return drawCount
	case says("floating point"):
		return oneOf("0.01", "0.5", "0.99", "2", "100")
	case says("bandwidth"):
		return oneOf("1MBps", "100MBps", "1000GBps")
	case says("time value") && !strings.HasSuffix(s.name, "TIMEOUT"): // A short one may fail a peer that is only slow.
		return oneOf("1ms", "20ms", "1s", "100s")
	}
	return nil
}

func (s setting) draw(r *rand.Rand) string { return s.kind()(s, r) }

func oneOf(values ...string) kind {
	return func(_ setting, r *rand.Rand) string { return pick(r, values...) }
}

func drawWord(s setting, r *rand.Rand) string {
	words := strings.Split(wordList.FindStringSubmatch(s.syntax)[1], "|")
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return word == s.standard || word == "yes" && s.standard == "y" || word == "no" && s.standard == "n"
	})
	if len(others) == 0 {
		return words[0]
	}
	return pick(r, others...)
}

// drawSize favours the ends, and the edges of 8 and 16 bits. A pool holds
// hundreds of segments, so no size is far above both its default and those edges.
func drawSize(s setting, r *rand.Rand) string {
	standard, _ := magnitude(s.standard)
	size := 1 << (4 + r.IntN(15))
	switch r.IntN(11) {
	case 0, 7:
		return pick(r, "0", "0", "1", "inf", "auto")
	case 1, 2:
		size = 1 + r.IntN(300)
	case 3, 4:
		size = pick(r, 64<<10, 128<<10, 256<<10)
	case 5:
		size += r.IntN(size) - size/2
	case 6:
		size = max(size, min(int(standard)*pick(r, 2, 8), 8<<20))
	}
	return spell(size, "k", "m")
}

func drawCount(s setting, r *rand.Rand) string {
	standard, known := magnitude(s.standard)
	counts := []int{0, 1, 1, 2, 3, 4, 8, 64}
	if n := min(int(standard), 1024); known {
		counts = append(counts, n/2, n+1, 2*n, 8*n)
	} else {
		counts = append(counts, 512, 4096)
	}
	return strconv.Itoa(pick(r, counts...))
}

// spell gives a size in the largest of two units that divides it.
func spell(size int, kibi, mebi string) string {
	switch {
	case size > 0 && size%(1<<20) == 0:
		return fmt.Sprint(size>>20, mebi)
	case size > 0 && size%(1<<10) == 0:
		return fmt.Sprint(size>>10, kibi)
	}
	return strconv.Itoa(size)
}

var units = map[string]float64{
	"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "g": 1 << 30, "gb": 1 << 30,
	"us": 1, "ms": 1e3, "s": 1e6, "mbps": 1 << 20, "gbps": 1 << 30,
}

// magnitude gives the number that a value starts with, in the smallest unit of its sort.
func magnitude(value string) (n float64, known bool) {
	found := quantity.FindStringSubmatch(value)
	if found == nil {
		return 0, false
	}
	n, _ = strconv.ParseFloat(found[1], 64)
	unit, known := units[strings.ToLower(found[2])]
	return n * unit, known
}

func (s setting) trait(value string) string {
	n, numeric := magnitude(value)
	middle, known := magnitude(s.standard)
	if !known && strings.Contains(s.syntax, "memory units") {
		middle = 8 << 10
	} else if !known {
		middle = 64
	}
	switch {
	case !numeric || n == 0:
		return s.name + "=" + value
	case n < middle:
		return s.name + " low"
	}
	return s.name + " high"
}
