// Package ucx holds the ops that move data through real UCX.
// docs/ucx.md says how they map onto the library.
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

// expired is the context for a call that should start something, and not wait.
func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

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
	e := ops.Errorf(ops.Invalid, "%s: %v", fmt.Sprintf(format, args...), cause)
	e.Title = ops.Errorf(e.Code, format, args...).Title
	status, ofUCX := errors.AsType[native.Status](cause)
	if !ofUCX {
		return e
	}
	e.Native = fmt.Sprintf("UCS status %d: %v", int(status), status)
	e.Title = "UCX: " + status.Error()
	if code, ok := codes[status]; ok {
		e.Code = code
	} else if status.PeerLost() {
		e.Code = ops.PeerLost
	}
	return e
}
