package model

import (
	"math/rand/v2"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// ordinaryShare is the percentage of cases with settings that a real site might use. The others have extreme settings.
const ordinaryShare = 60

func (g *generator) Variables(r *rand.Rand) []ops.Variable {
	if chance(r, ordinaryShare) {
		return g.ordinaryVariables(r)
	}
	return g.extremeVariables(r)
}

// extremeVariables mostly draws a choice of transports, and then many settings of UCP and of those transports.
func (g *generator) extremeVariables(r *rand.Rand) []ops.Variable {
	var drawn []ops.Variable
	transports := g.transports
	if g.mayChooseTransports() && chance(r, 75) {
		transports = g.drawTransports(r)
		drawn = append(drawn, transportsChoice(transports))
	}
	settings := g.drawSettings(r, transports)
	alike := chance(r, 50)
	return append(drawn, g.assign(r, settings, alike, setting.drawExtremeValue)...)
}

func (g *generator) mayChooseTransports() bool {
	return !g.isGiven(transportsVariable) && g.allowed(transportsVariable, "all")
}

func transportsChoice(transports []string) ops.Variable {
	return ops.Variable{Name: transportsVariable, Value: strings.Join(transports, ",")}
}

// assign draws a value for each setting. Unless the processes are to be alike, it gives some to only one process.
func (g *generator) assign(r *rand.Rand, settings []setting, alike bool, draw drawer) []ops.Variable {
	// Unified mode is the user's promise that the processes are alike.
	alike = alike || g.mayBeUnified(settings)
	var drawn []ops.Variable
	for _, s := range settings {
		v := ops.Variable{Name: s.name, Value: draw(s, r)}
		if !alike && !s.mustAgree() {
			v.Proc = pick(r, "", mainProc, peerProc)
		}
		if v.Value != s.defaultValue && g.allowed(v.Name, v.Value) {
			drawn = append(drawn, v)
		}
	}
	return drawn
}

// mayBeUnified reports whether a case that tunes these settings may run in UCX's unified mode.
func (g *generator) mayBeUnified(tuned []setting) bool {
	isDrawn := slices.ContainsFunc(tuned, func(s setting) bool { return s.name == unifiedVariable })
	return isDrawn || g.given[unifiedVariable] != ""
}

// drawSettings draws 6 to 16 of the settings that have an effect under some transports.
func (g *generator) drawSettings(r *rand.Rand, transports []string) []setting {
	var candidates []setting
	for _, s := range g.settings {
		if !s.hasEffectUnder(transports) {
			continue
		}
		// The settings of pools are many, and UCX refuses most ways to combine them.
		if !s.shapesPool() || chance(r, 20) {
			candidates = append(candidates, s)
		}
	}
	r.Shuffle(len(candidates), func(i, j int) { candidates[i], candidates[j] = candidates[j], candidates[i] })
	count := 6 + r.IntN(11)
	return candidates[:min(len(candidates), count)]
}

// drawTransports draws transports by which two processes can reach each other, with any memory that programs use.
func (g *generator) drawTransports(r *rand.Rand) []string {
	connecting := [][]string{{"tcp"}, {"tcp"}, {"posix"}, {"sysv"}, {"posix", "tcp"}, {"sysv", "tcp"}}
	wanted := pick(r, connecting...)
	for _, helping := range []string{"self", "cma", "cuda_ipc"} {
		if chance(r, 40) {
			wanted = append(wanted, helping)
		}
	}
	return g.available(append(wanted, "cuda_copy"))
}

// available gives the wanted transports that this machine has, or all that it has if it lacks the first.
func (g *generator) available(wanted []string) []string {
	isMissing := func(name string) bool { return !slices.Contains(g.transports, name) }
	if isMissing(wanted[0]) {
		return g.transports
	}
	return slices.DeleteFunc(wanted, isMissing)
}
