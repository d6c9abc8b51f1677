// Package model is what UCX must do with any legal program. It draws settings and
// programs for `runner hunt`, and writes each program as steps that expect just that.
package model

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"scenariorunner/ops"
)

// The keys of a machine's record that the model reads.
const (
	// TransportsKey holds the transports that UCX offers.
	TransportsKey = "ucx_transports"
	// CUDAKey says whether UCX can send GPU memory.
	CUDAKey = "ucx_cuda"
)

const (
	transportsName = "UCX_TLS"
	unifiedName    = "UCX_UNIFIED_MODE"
	// The two processes of a program.
	mainProc, peerProc = "main", "peer"
)

// generator implements [ops.Generator].
type generator struct {
	version string
	// settings holds those that may be drawn.
	settings []setting
	allowed  func(name, value string) bool
	// given holds the variables that the user has set.
	given map[string]string
	// transports lists those that work on this machine, and gpu says that they can send its memory.
	transports []string
	gpu        bool
}

// New implements [ops.Hunter].
func New(d ops.Description, h ops.Host, allowed func(name, value string) bool) (ops.Generator, error) {
	g := &generator{version: h.Version("ucx"), allowed: allowed, given: h.Variables(), gpu: h.Record.Bool(CUDAKey) && !h.EmulatesDevice()}
	for _, name := range []string{"self", "posix", "sysv", "cma", "tcp", "cuda_copy", "cuda_ipc"} { // The others leave the machine.
		if slices.Contains(h.Record.List(TransportsKey), name) && (g.gpu || !strings.HasPrefix(name, "cuda")) {
			g.transports = append(g.transports, name)
		}
	}
	listed := parseSettings(d.Text, g.transports)
	if len(listed) == 0 {
		return nil, errors.New("UCX describes none of its settings")
	}
	g.settings = slices.DeleteFunc(listed, func(s setting) bool {
		isGiven := func(name string) bool { _, given := g.given[name]; return given }
		return !s.drawable() || !allowed(s.name, s.standard) || slices.ContainsFunc(s.names, isGiven)
	})
	return g, nil
}

func (g *generator) Version() string { return g.version }

func (g *generator) Timeout() time.Duration {
	if g.gpu {
		return 3 * time.Second // UCX starts CUDA within a step.
	}
	return time.Second
}

func (g *generator) Variables(r *rand.Rand) (drawn []ops.Variable) {
	transports := g.transports
	if _, given := g.given[transportsName]; !given && g.allowed(transportsName, "all") && chance(r, 75) {
		transports = g.drawTransports(r)
		drawn = append(drawn, ops.Variable{Name: transportsName, Value: strings.Join(transports, ",")})
	}
	var pool []setting
	for _, s := range g.settings {
		inUse := s.transports == nil || slices.ContainsFunc(s.transports, func(name string) bool { return slices.Contains(transports, name) })
		if inUse && (!s.ofPool() || chance(r, 20)) {
			pool = append(pool, s)
		}
	}
	r.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	pool = pool[:min(len(pool), 6+r.IntN(11))]
	// Unified mode is the user's promise that all processes are set up alike.
	alike := chance(r, 50) || g.given[unifiedName] != "" || slices.ContainsFunc(pool, func(s setting) bool { return s.name == unifiedName })
	for _, s := range pool {
		v := ops.Variable{Name: s.name, Value: s.draw(r)}
		if proc := pick(r, "", mainProc, peerProc); !alike && !s.mustAgree() {
			v.Proc = proc
		}
		if v.Value != s.standard && g.allowed(v.Name, v.Value) {
			drawn = append(drawn, v)
		}
	}
	return drawn
}

// drawTransports gives a choice by which two processes can reach each other, with any memory that programs use.
func (g *generator) drawTransports(r *rand.Rand) []string {
	wanted := pick(r, []string{"tcp"}, []string{"tcp"}, []string{"posix"}, []string{"sysv"}, []string{"posix", "tcp"}, []string{"sysv", "tcp"})
	for _, name := range []string{"self", "cma", "cuda_ipc"} {
		if chance(r, 40) {
			wanted = append(wanted, name)
		}
	}
	if !slices.Contains(g.transports, wanted[0]) {
		return g.transports
	}
	return slices.DeleteFunc(append(wanted, "cuda_copy"), func(name string) bool { return !slices.Contains(g.transports, name) })
}

func (g *generator) Trait(v ops.Variable) string {
	if v.Name == transportsName {
		return ""
	} else if i := slices.IndexFunc(g.settings, func(s setting) bool { return s.name == v.Name }); i >= 0 {
		return g.settings[i].trait(v.Value)
	}
	return v.Name + "=" + v.Value
}

// errorLine matches an error in UCX's log, from its place on.
var errorLine = regexp.MustCompile(`([\w.]+:\d+) +UCX +ERROR .*`)

func (*generator) Clue(s ops.Symptom) string {
	if found := errorLine.FindStringSubmatch(s.Output); found != nil {
		return found[1]
	}
	return ""
}

// noWay matches what UCX says when the settings leave it no way to do what it was asked.
var noWay = regexp.MustCompile(`(?i)cannot find remote protocol|no \w[\w ]* transport to|no usable transports`)

// badOption matches what it says when the kernel refuses a setting.
var badOption = regexp.MustCompile(`(?i)failed to set \S+ option`)

// logLine matches a line of UCX's own log, as against what a program prints.
var logLine = regexp.MustCompile(`[\w.]+:\d+ +UCX +(ERROR|WARN|DIAG) .*`)

func (g *generator) Refused(s ops.Symptom, under []ops.Variable) bool {
	logged := strings.Join(logLine.FindAllString(s.Output, -1), "\n")
	switch {
	case s.Code == ops.Crash || s.Code == ops.DeviceFault:
		return false
	case s.Code == ops.Mismatch || s.Code == ops.Truncated:
		return noWay.MatchString(logged) && showsFailedCall(s)
	case s.Code == ops.Unsupported || s.Code == ops.NoMemory:
		return true
	case s.Code == ops.Unreachable && strings.Contains(s.Message, "\n"): // The further line says why no two managers can connect.
		return true
	case s.Code != ops.Timeout && (s.Op == "ucx.open" || s.Op == "ucx.require"):
		return true
	}
	said := strings.Join(errorLine.FindAllString(s.Output, -1), "\n")
	return noWay.MatchString(logged) || badOption.MatchString(logged) || slices.ContainsFunc(under, func(v ops.Variable) bool {
		remedy := v.Name != transportsName && strings.Contains(said, v.Name+"=")
		return remedy || v.Value == "0" && limitsWork.MatchString(v.Name) || s.Code == ops.Timeout && mayStall(v)
	})
}

// showsFailedCall reports whether a wrong result may only show that UCX has failed a call:
// the receive of a failed send gets a later message, and a step may see a failed endpoint first.
// After calls that all succeeded, it is a bug.
func showsFailedCall(s ops.Symptom) bool {
	looksOnly := s.Op == "ucx.info" || s.Op == "ucx.test"
	readsTransfer := s.Op == "compare" || strings.HasPrefix(s.Op, "ucx.")
	return looksOnly || readsTransfer && s.CallFailed
}

// limitsWork matches the names of the counts whose 0 forbids any work.
var limitsWork = regexp.MustCompile(`_(MAX|QUOTA|GROW)(_|$)`)

// mayStall reports whether a variable asks for a wait without end: by a pool
// that can run dry, or by a socket's buffer that the kernel's own segments overflow.
func mayStall(v ops.Variable) bool {
	n, numeric := magnitude(v.Value)
	return strings.HasSuffix(v.Name, "_MAX_BUFS") || numeric && strings.HasSuffix(v.Name, "BUF") && n < 128<<10
}

// chance is true so many times in a hundred.
func chance(r *rand.Rand, percent int) bool { return r.IntN(100) < percent }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
