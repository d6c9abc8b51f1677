// Package model says what UCX must do with any legal program. It draws settings and
// programs for `runner hunt`, and writes each program as steps that expect exactly that.
//
// A [trafficProgram] is a list of actions, and a [model] follows those actions to write the steps.
package model

import (
	"errors"
	"math/rand/v2"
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

// The variables that the generator treats specially.
const (
	transportsVariable = "UCX_TLS"
	unifiedVariable    = "UCX_UNIFIED_MODE"
)

// The two processes of a program.
const (
	mainProc = "main"
	peerProc = "peer"
)

// localTransports lists the transports that stay within one machine. No other is ever drawn or tuned.
var localTransports = []string{"self", "posix", "sysv", "cma", "tcp", "cuda_copy", "cuda_ipc"}

// generator implements [ops.Generator].
type generator struct {
	version string
	// settings holds the settings that may be drawn.
	settings []setting
	allowed  func(name, value string) bool
	// given holds the variables that every case has: the user's, and the runner's defaults.
	given map[string]string
	// transports lists the local transports that work on this machine.
	transports []string
	// gpu says that the machine has a GPU, and that UCX can send its memory.
	gpu bool
}

// New gives the generator for one install, as [ops.Hunter] asks.
func New(d ops.Description, h ops.Host, allowed func(name, value string) bool) (ops.Generator, error) {
	g := &generator{
		version: h.Version("ucx"),
		allowed: allowed,
		given:   h.Variables(),
		gpu:     h.Record.Bool(CUDAKey) && !h.EmulatesDevice(),
	}
	offered := h.Record.List(TransportsKey)
	for _, name := range localTransports {
		usable := g.gpu || !strings.HasPrefix(name, "cuda")
		if usable && slices.Contains(offered, name) {
			g.transports = append(g.transports, name)
		}
	}

	described := parseSettings(d.Text, g.transports)
	if len(described) == 0 {
		return nil, errors.New("UCX describes none of its settings")
	}
	for _, s := range described {
		isGiven := slices.ContainsFunc(s.names, g.isGiven)
		if s.isDrawable() && allowed(s.name, s.defaultValue) && !isGiven {
			g.settings = append(g.settings, s)
		}
	}
	return g, nil
}

func (g *generator) isGiven(name string) bool {
	_, given := g.given[name]
	return given
}

func (g *generator) Version() string { return g.version }

func (g *generator) Timeout() time.Duration {
	if g.gpu {
		return 3 * time.Second // UCX starts CUDA within a step.
	}
	return time.Second
}

func (g *generator) Trait(v ops.Variable) string {
	// The transports only choose which code runs.
	if v.Name == transportsVariable {
		return ""
	}
	for _, s := range g.settings {
		if s.name == v.Name {
			return s.trait(v.Value)
		}
	}
	return v.Name + "=" + v.Value
}

// chance is true with a probability given in percent.
func chance(r *rand.Rand, percent int) bool { return r.IntN(100) < percent }

// pick draws one of the choices. Listing a choice again makes it more likely.
func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
