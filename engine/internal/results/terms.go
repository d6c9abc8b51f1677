package results

import (
	"fmt"
	"slices"
	"strings"

	"scenariorunner/ops"
)

// Terms are the conditions of a verdict. A pass makes up for a failure only on terms that are as strict.
type Terms struct {
	// Emulation ranks how much was emulated, from 0 for nothing, as [emulationRank] does.
	Emulation int `json:"emulation,omitempty"`
	// Compared and Under are as in [Case].
	Compared int      `json:"compared,omitempty"`
	Under    []string `json:"under,omitempty"`
}

// Terms gives the terms on which the case reached its verdict, on its machine.
func (c *Case) Terms(host ops.Host) Terms {
	terms := Terms{Compared: c.Compared, Under: c.Under}
	if c.Emulated {
		terms.Emulation = max(emulationRank(host), 1)
	}
	return terms
}

// Demands gives the terms on which a pass would make up for this failed or unfinished case.
func (c *Case) Demands(host ops.Host) Terms {
	terms := c.Terms(host)
	// The case may have ended before it reached a back end that its machine emulates.
	terms.Emulation = max(terms.Emulation, emulationRank(host))
	// The first release did not count the figures that it compared.
	if c.Failure != nil && strings.Contains(c.Failure.Message, "worse than the baseline's") {
		terms.Compared = max(terms.Compared, 1)
	}
	return terms
}

// And gives the terms that are as strict as both.
func (t Terms) And(other Terms) Terms {
	return Terms{
		Emulation: min(t.Emulation, other.Emulation),
		Compared:  max(t.Compared, other.Compared),
		Under:     union(t.Under, other.Under),
	}
}

// Shortfall says how these terms are weaker than the demanded ones, as in "without --launch". It is "" if they are not.
func (t Terms) Shortfall(demanded Terms) string {
	if t.Emulation > demanded.Emulation {
		return "on an emulated back end, where it had a real one"
	}
	for _, flag := range demanded.Under {
		if !slices.Contains(t.Under, flag) {
			return "without " + flag
		}
	}
	if t.Compared < demanded.Compared {
		return fmt.Sprintf("with %d of its %d figures compared with a --baseline", t.Compared, demanded.Compared)
	}
	return ""
}
