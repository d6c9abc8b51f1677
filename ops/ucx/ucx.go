// Package ucx holds the ops that move data through real UCX.
// docs/reference/ucx.md says how they map onto the library.
package ucx

import (
	"context"
	"errors"
	"fmt"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// Ops lists the family.
func Ops() []ops.Op {
	return []ops.Op{
		openOp, connectOp, acceptOp, sendOp, recvOp, waitOp, testOp, cancelOp,
		flushOp, probeOp, infoOp, closeOp, benchOp, requireOp,
		registerOp, deregisterOp, putOp, getOp, fenceOp, amSendOp, amRecvOp, progressOp,
	}
}

// expired gives a context that has ended, for a call that should start something and not wait.
func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// codes gives the code of each status of UCX that has its own, except those that mean a lost peer.
var codes = map[native.Status]ops.Code{
	native.NoMemory:       ops.NoMemory,
	native.NoSharedMemory: ops.NoMemory,
	native.Unreachable:    ops.Unreachable,
	native.Rejected:       ops.Unreachable,
	native.NotImplemented: ops.Unsupported,
	native.Unsupported:    ops.Unsupported,
	native.NoDevice:       ops.Unsupported,
	native.Truncated:      ops.Truncated,
	native.Busy:           ops.Busy,
	native.Canceled:       ops.Canceled,
}

// failure says what failed, and why. A status of UCX gives the code, and any other cause is invalid.
func failure(cause error, format string, args ...any) *ops.Error {
	failed := ops.Errorf(ops.Invalid, "%s: %v", fmt.Sprintf(format, args...), cause)
	status, ofUCX := errors.AsType[native.Status](cause)
	if !ofUCX {
		// The title leaves out the cause, whose text may differ from run to run.
		failed.Title = ops.Errorf(ops.Invalid, format, args...).Title
		return failed
	}
	failed.Native = fmt.Sprintf("UCS status %d: %v", int(status), status)
	failed.Title = "UCX: " + status.Error()
	if code, ok := codes[status]; ok {
		failed.Code = code
	} else if status.PeerLost() {
		failed.Code = ops.PeerLost
	}
	return failed
}
