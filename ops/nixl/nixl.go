// Package nixl holds the ops that move memory through real NIXL, and the back
// end that finds it. docs/reference/nixl.md says how they map onto the library.
package nixl

import (
	"errors"
	"regexp"

	native "scenariorunner/native/nixl"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{
		openOp, closeOp, registerOp, deregisterOp, connectOp, disconnectOp, writeOp, readOp,
		waitOp, testOp, releaseOp, notifyOp, notifiedOp, benchOp,
	}
}

var backend = &ops.Backend{
	Name:    "nixl",
	Title:   "NIXL",
	Label:   "nixl",
	Prefix:  "NIXL_",
	BuiltOn: []string{"ucx"},
	Flags: []ops.Flag{{
		Name:     "nixl",
		Variable: "RUNNER_NIXL",
		Installs: true,
		Folder:   true,
		Help:     "use the NIXL under `DIR`, or under NAME=DIR: an install prefix, or a site-packages with its wheel",
	}},
	Probe: func(c ops.Call) (ops.Finding, error) {
		info, err := load(c)
		if errors.Is(err, native.ErrNotFound) {
			return ops.Finding{Absent: err.Error()}, nil
		}
		return ops.Finding{Version: info.Version, Facts: map[string]string{"path": info.Path, "ucx": info.UCX}}, err
	},
	// NIXL's UCX reads the same variables and files as ours.
	Defaults: func(s ops.Settings) map[string]string { return ucx.DefaultEnv(s.Remote) },
	Tunable:  func(name, _ string) bool { return name == "NIXL_LOG_LEVEL" || name == "NIXL_UCX_SGL_ENABLE" },
	Start: func(s ops.Settings, tunable func(name, value string) bool) {
		situation := ucx.Situation{Remote: s.Remote, Links: s.Links, Trusted: s.Trust, Prefix: s.Flag("ucx")}
		ucx.Prepare(situation, tunable, s.Untuned)
		native.KeepOwnPlugins(s.Flag("nixl"))
	},
	Install: declareInstall,
	Loaded:  native.Loaded,
	Warning: native.WarningLine,
}

var usesNIXL = []*ops.Backend{backend}

// load loads the NIXL that was chosen for this worker.
func load(c ops.Call) (native.Info, error) {
	return native.Load(c.Settings().Flag("nixl"), c.Settings().Flag("ucx"))
}

// particulars matches the names, addresses and figures in NIXL's reasons.
var particulars = regexp.MustCompile(`runner-\w+|\b0x[[:xdigit:]]+|\b\d[\d.:]*`)

// failure says what failed, in NIXL's words. It has the given code, unless the peer was lost or the transfer given up.
func failure(code ops.Code, what string, cause error) *ops.Error {
	failed := ops.Errorf(code, "%s: %v", what, cause)
	failed.Title = "NIXL: " + particulars.ReplaceAllString(cause.Error(), "…")
	if errors.Is(cause, native.ErrCanceled) {
		failed.Code = ops.Canceled
	}
	ofNIXL, ok := errors.AsType[*native.Error](cause)
	if !ok {
		return failed
	}
	failed.Native = ofNIXL.Native()
	if ofNIXL.PeerLost {
		failed.Code = ops.PeerLost
		// NIXL's words depend on which call notices the loss, which is a matter of timing.
		failed.Title = "NIXL: the peer is disconnected"
	}
	return failed
}
