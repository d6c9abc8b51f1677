package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/ops"
)

// The settings of a deployment. Without any, one prefill rank serves one decode rank under the stack's defaults.
const (
	// The first three have values such as "1-to-2": a number for prefill, and a number for decode.
	// blockSizeFactors multiplies each side's block size.
	tensorParallel   = "TP"
	pipelineParallel = "PP"
	blockSizeFactors = "BLOCKS"
	blockSize        = "BLOCK_SIZE"
	modelKind        = "MODEL"
	headCount        = "HEADS"
	layerCount       = "LAYERS"
	cacheDType       = "DTYPE"
	bothLayouts      = "LAYOUT"
	prefillLayout    = "PREFILL_LAYOUT"
	decodeLayout     = "DECODE_LAYOUT"
	largerPool       = "LARGER_POOL"
	blockTables      = "TABLES"
	secondInstance   = "SECOND_INSTANCE"
	// longPrompt makes the first sequence so long that a fault can strike in the middle of its transfer.
	longPrompt = "LONG_PROMPT"
)

// The settings that let a schedule have a kind of event.
const (
	prefixHits      = "PREFIX_HITS"
	prefillAborts   = "PREFILL_ABORTS"
	decodeAborts    = "DECODE_ABORTS"
	prefillFreezes  = "PREFILL_FREEZES"
	decodeFreezes   = "DECODE_FREEZES"
	prefillRestarts = "PREFILL_RESTARTS"
	decodeRestarts  = "DECODE_RESTARTS"
	// expiring has each freeze last until the requests have expired.
	expiring = "EXPIRY"
)

// on is the value of a setting that is merely present or absent.
const on = "on"

// settingKind says how a setting is drawn: percent is the chance that a case has it.
// A value that is listed twice is drawn twice as often.
type settingKind struct {
	name    string
	percent int
	values  []string
}

// faultKinds are drawn for only half of the cases, since faults take seconds.
var faultKinds = []settingKind{
	{prefillAborts, 35, []string{on}},
	{decodeAborts, 45, []string{on}},
	{prefillFreezes, 45, []string{on}},
	{decodeFreezes, 45, []string{on}},
	{expiring, 45, []string{on}},
	// A killed rank has to import its stack again.
	{prefillRestarts, 12, []string{"closed", "closed", "killed"}},
	{decodeRestarts, 12, []string{"closed", "closed", "killed"}},
}

func (g *Generator) deploymentKinds() []settingKind {
	layouts := slices.Sorted(maps.Keys(g.Stack.OtherLayouts))
	usualSizes := []string{"16", "32", "64"}
	isDefault := func(size string) bool { return size == strconv.Itoa(g.Stack.TokensPerBlock) }
	splits := []string{"1-to-2", "1-to-2", "2-to-1", "2-to-1", "2-to-2", "1-to-4", "4-to-1", "2-to-4", "4-to-2"}
	kinds := []settingKind{
		{tensorParallel, 45, splits},
		{pipelineParallel, 15, []string{"2-to-1", "1-to-2", "2-to-2"}},
		{blockSizeFactors, 35, []string{"1-to-2", "1-to-2", "1-to-4", "2-to-1", "4-to-1"}},
		{blockSize, 35, slices.DeleteFunc(usualSizes, isDefault)},
		{modelKind, 50, []string{mla, mla, windowed, windowed, fullAndWindowed, fullAndMamba2, fullAndMamba1}},
		{headCount, 30, []string{"1", "2", "8"}},
		{layerCount, 35, []string{"3", "3", "4", "5"}},
		{longPrompt, 20, []string{on}},
		{cacheDType, 20, []string{"bf16", "fp8_e4m3"}},
		{bothLayouts, 35, layouts},
		{prefillLayout, 6, layouts},
		{decodeLayout, 10, layouts},
		{largerPool, 50, []string{prefill, decode}},
		{blockTables, 25, []string{"linear"}},
		{secondInstance, 12, []string{prefill, decode}},
		{prefixHits, 45, []string{on}},
	}
	for _, option := range slices.Sorted(maps.Keys(g.Stack.OtherOptions)) {
		if _, isSetByUser := g.Options[option]; isSetByUser {
			continue
		}
		kind := settingKind{name: strings.ToUpper(option), percent: 25}
		for _, value := range g.Stack.OtherOptions[option] {
			kind.values = append(kind.values, string(value))
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// Variables implements [ops.Generator].
func (g *Generator) Variables(r *rand.Rand) []ops.Variable {
	kinds := g.deploymentKinds()
	if r.IntN(2) == 0 {
		// A refused deployment would waste the faults, so keep closer to the defaults.
		for i := range kinds {
			kinds[i].percent = kinds[i].percent * 2 / 3
		}
		kinds = append(kinds, faultKinds...)
	}
	var drawn []ops.Variable
	for _, kind := range kinds {
		if r.IntN(100) < kind.percent && len(kind.values) > 0 {
			drawn = append(drawn, ops.Variable{Name: kind.name, Value: pick(r, kind.values), InProgram: true})
		}
	}
	return drawn
}

// Trait implements [ops.Generator].
func (g *Generator) Trait(v ops.Variable) string {
	valuesOfOption := g.Stack.OtherOptions[strings.ToLower(v.Name)]
	switch {
	case len(valuesOfOption) > 1:
		return v.Name + " changed"
	case len(valuesOfOption) == 1:
		return v.Name + "=" + strings.Trim(v.Value, `"`)
	case v.Value == on && v.InProgram:
		return v.Name
	case v.Name == tensorParallel, v.Name == blockSizeFactors:
		return v.Name + " " + parsePair(v.Value).comparison()
	case v.Name == blockSize:
		return v.Name + " raised"
	case v.Name == headCount && v.Value != "8":
		return v.Name + " few"
	}
	return v.Name + "=" + v.Value
}

// settings holds the value of each setting that a case has.
type settings map[string]string

func settingsOf(variables []ops.Variable) settings {
	s := settings{}
	for _, v := range variables {
		if v.InProgram {
			s[v.Name] = v.Value
		}
	}
	return s
}

func (s settings) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s[name] != "" })
}

// settingOfFault names the setting that each kind of fault needs, by the side that it strikes.
var settingOfFault = map[verb]map[string]string{
	abort:   {prefill: prefillAborts, decode: decodeAborts},
	freeze:  {prefill: prefillFreezes, decode: decodeFreezes},
	restart: {prefill: prefillRestarts, decode: decodeRestarts},
}

// allow reports whether an action is no fault, or is a fault that the case has the setting for.
func (s settings) allow(a action) bool {
	bySide, isFault := settingOfFault[a.verb]
	return !isFault || s.hasAny(bySide[a.side])
}

func (s settings) number(name string, absent int) int {
	if number, err := strconv.Atoi(s[name]); err == nil {
		return number
	}
	return absent
}

// pair has a number for prefill and one for decode.
type pair map[string]int

// parsePair reads a text such as "2-to-4". It gives 1 and 1 for an absent setting.
func parsePair(text string) pair {
	from, to := 1, 1
	_, _ = fmt.Sscanf(text, "%d-to-%d", &from, &to)
	return pair{prefill: from, decode: to}
}

func (p pair) comparison() string {
	switch {
	case p[prefill] < p[decode]:
		return "larger on decode"
	case p[prefill] > p[decode]:
		return "larger on prefill"
	}
	return "raised on both sides"
}

func pick[T any](r *rand.Rand, items []T) T { return items[r.IntN(len(items))] }
