package describe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"scenariorunner/engine/internal/results"
	"scenariorunner/ops"
)

// Transports counts the cases that used each transport, the most used first: "sysv in 12 cases, tcp in 3".
// It is "" if no case has named a transport.
func Transports(run *results.Run) string {
	cases := map[string]int{}
	for i := range run.Cases {
		for _, name := range run.Cases[i].Transports {
			cases[name]++
		}
	}
	mostUsedFirst := func(a, b string) int { return cmp.Or(cases[b]-cases[a], strings.Compare(a, b)) }
	var texts []string
	for i, name := range slices.SortedFunc(maps.Keys(cases), mostUsedFirst) {
		if i == 0 {
			texts = append(texts, name+" in "+Count(cases[name], "case"))
		} else {
			texts = append(texts, fmt.Sprintf("%s in %d", name, cases[name]))
		}
	}
	return strings.Join(texts, ", ")
}

// UnusedRDMA says that the machine has RDMA and that no case is known to have used it, or gives "".
func UnusedRDMA(run *results.Run) string {
	var use ops.RDMAUse
	for i := range run.Cases {
		use = use.Join(run.Cases[i].RDMA)
	}
	switch use {
	case ops.RDMAUnused:
		return "the machine has RDMA, and no case used it (runner doctor gives the variables that would)"
	case ops.RDMAUnknown:
		return "the machine has RDMA, and the libraries under test do not say whether they used it " +
			"(runner doctor gives the variables that leave them no other way)"
	}
	return ""
}
