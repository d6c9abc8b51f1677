package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/ops"
)

// mostOrdinarySettings is the most settings that an ordinary case has, beside its choice of transports.
const mostOrdinarySettings = 3

// usualTransports lists the choices of transports that sites make, each with its most needed transport first.
var usualTransports = [][]string{
	{"tcp"},
	{"tcp", "self"},
	{"tcp", "posix", "sysv", "cma", "self"},
	{"tcp", "posix", "sysv", "self"},
	{"posix", "sysv", "cma", "self"},
}

// ordinaryVariables draws what a real site might set: a few settings with moderate values, and the usual transports.
func (g *generator) ordinaryVariables(r *rand.Rand) []ops.Variable {
	settings := g.drawOrdinarySettings(r)

	var drawn []ops.Variable
	// The hunt itself runs cases at the defaults, so a case without settings always chooses its transports.
	if g.mayChooseTransports() && (len(settings) == 0 || chance(r, 50)) {
		drawn = append(drawn, transportsChoice(g.drawUsualTransports(r, settings)))
	}
	alike := chance(r, 90)
	return append(drawn, g.assign(r, settings, alike, setting.drawOrdinaryValue)...)
}

// drawOrdinarySettings mostly draws a single switch, so that each switch soon has a case to itself.
func (g *generator) drawOrdinarySettings(r *rand.Rand) []setting {
	// A switch is listed once for each of its other words, so that all words are drawn equally often.
	var switches, numbers []setting
	for _, s := range g.settings {
		switch {
		case s.isSwitch():
			switches = append(switches, slices.Repeat([]setting{s}, len(s.otherWords()))...)
		case s.ordinaryDrawer() != nil && !s.shapesPool():
			numbers = append(numbers, s)
		}
	}

	var kinds [][]setting
	switch percent := r.IntN(100); {
	case percent < 55:
		kinds = append(kinds, switches)
	case percent < 95:
		for range 1 + r.IntN(mostOrdinarySettings) {
			kinds = append(kinds, pick(r, switches, numbers, numbers))
		}
	}

	var drawn []setting
	for _, candidates := range kinds {
		if len(candidates) == 0 {
			continue
		}
		next := pick(r, candidates...)
		if !slices.ContainsFunc(drawn, func(s setting) bool { return s.name == next.name }) {
			drawn = append(drawn, next)
		}
	}
	return drawn
}

// drawUsualTransports draws one of the usual choices under which all of some settings have an effect.
func (g *generator) drawUsualTransports(r *rand.Rand, settings []setting) []string {
	var fitting [][]string
	for _, usual := range usualTransports {
		transports := g.available(slices.Concat(usual, []string{"cuda_copy", "cuda_ipc"}))
		isIdle := func(s setting) bool { return !s.hasEffectUnder(transports) }
		if !slices.ContainsFunc(settings, isIdle) {
			fitting = append(fitting, transports)
		}
	}
	if fitting == nil {
		return g.transports
	}
	return pick(r, fitting...)
}

func (s setting) drawOrdinaryValue(r *rand.Rand) string {
	draw := s.ordinaryDrawer()
	return draw(s, r)
}

// ordinaryDrawer gives nil for a setting whose description does not tell which values are moderate.
func (s setting) ordinaryDrawer() drawer {
	switch s.kind() {
	case wordKind:
		return drawWord
	case sizeKind:
		return drawOrdinarySize
	case keyedSizesKind:
		return drawOrdinaryKeyedSizes
	case countKind:
		return drawOrdinaryCount
	case ratioKind:
		return nearDefault(1, "", "0.5", "2")
	case bandwidthKind:
		return nearDefault(units["mbps"], "MBps", "3000MBps", "12000MBps")
	case timeKind:
		return nearDefault(units["ms"], "ms", "1s", "10s")
	}
	return nil
}

// scale gives a value times a small factor. It reports false if the value is not a positive number.
func scale(r *rand.Rand, value string) (float64, bool) {
	number, numeric := magnitude(value)
	return number * pick(r, 0.25, 0.5, 2, 4), numeric && number > 0
}

// nearDefault draws a small multiple or fraction of the default, in some unit.
// If the default is a word such as "auto", it draws one of the usual values.
func nearDefault(unit float64, unitName string, usual ...string) drawer {
	return func(s setting, r *rand.Rand) string {
		if number, ok := scale(r, s.defaultValue); ok {
			return fmt.Sprintf("%.6g%s", number/unit, unitName)
		}
		return pick(r, usual...)
	}
}

// drawOrdinarySize draws a power of two near the default, or a usual size if the default is a word.
func drawOrdinarySize(s setting, r *rand.Rand) string {
	if size, ok := scale(r, s.defaultValue); ok {
		return spellRoundSize(size)
	}
	if strings.Contains(s.name, "_THRESH") {
		return pick(r, "1k", "4k", "16k", "64k", "256k", "inf")
	}
	return pick(r, "256k", "1m", "4m")
}

// drawOrdinaryKeyedSizes gives each key of the default a size near its own.
func drawOrdinaryKeyedSizes(s setting, r *rand.Rand) string {
	return sizeAfterKey.ReplaceAllStringFunc(s.defaultValue, func(found string) string {
		size, _ := scale(r, strings.TrimPrefix(found, ":"))
		return ":" + spellRoundSize(size)
	})
}

// spellRoundSize spells the power of two that is nearest to a size.
func spellRoundSize(size float64) string {
	exponent := int(math.Round(math.Log2(max(size, 1))))
	return spellSize(1<<exponent, "k", "m")
}

// drawOrdinaryCount draws a count near the default, a small count in place of "auto", or else a generous limit.
func drawOrdinaryCount(s setting, r *rand.Rand) string {
	if count, ok := scale(r, s.defaultValue); ok {
		return strconv.Itoa(max(int(count), 1))
	}
	if s.defaultValue == "auto" {
		return pick(r, "2", "4", "16", "64")
	}
	return pick(r, "256", "1024", "4096")
}
