// Package rdma records which transports a case's connections use, for the run's report.
package rdma

import (
	"slices"

	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// NoteTransports records the transports that UCX has chosen for a connection.
func NoteTransports(c ops.Call, transports []string) {
	for _, name := range transports {
		c.Note(ops.Note{Topic: ops.UsedTransport, Text: name})
	}
	switch {
	case slices.ContainsFunc(transports, ucx.IsRDMA):
		noteUse(c, ops.RDMAUsed)
	case len(ucx.RDMAPorts()) > 0:
		noteUse(c, ops.RDMAUnused)
	}
}

// NoteHiddenTransports is for a library that connects through a UCX of its own and does not name
// the transports, as NIXL does. The process's variables can show that RDMA was not used,
// but never that it was.
func NoteHiddenTransports(c ops.Call) {
	switch {
	case ucx.MayUseRDMA():
		noteUse(c, ops.RDMAUnknown)
	case len(ucx.RDMAPorts()) > 0:
		noteUse(c, ops.RDMAUnused)
	}
}

func noteUse(c ops.Call, use ops.RDMAUse) {
	c.Note(ops.Note{Topic: ops.UsedRDMA, Text: string(use)})
}
