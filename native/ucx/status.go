package ucx

/*
#include "abi.h"

static const char *status_string(ux_status s) { return ux.ucs_status_string(s); }
*/
import "C"

// Status is an error code of UCX.
type Status int8

// The statuses that callers tell apart.
const (
	NoMemory       Status = C.UX_UCS_ERR_NO_MEMORY
	NoSharedMemory Status = C.UX_UCS_ERR_SHMEM_SEGMENT
	Unreachable    Status = C.UX_UCS_ERR_UNREACHABLE
	Rejected       Status = C.UX_UCS_ERR_REJECTED
	NotImplemented Status = C.UX_UCS_ERR_NOT_IMPLEMENTED
	Unsupported    Status = C.UX_UCS_ERR_UNSUPPORTED
	NoDevice       Status = C.UX_UCS_ERR_NO_DEVICE
	Truncated      Status = C.UX_UCS_ERR_MESSAGE_TRUNCATED
	Busy           Status = C.UX_UCS_ERR_BUSY
	Canceled       Status = C.UX_UCS_ERR_CANCELED
)

// Error gives UCX's own text.
func (s Status) Error() string { return C.GoString(C.status_string(C.ux_status(s))) }

// PeerLost reports whether s is one of the ways in which UCX says that the other end has gone.
func (s Status) PeerLost() bool {
	switch s {
	case C.UX_UCS_ERR_CONNECTION_RESET, C.UX_UCS_ERR_NOT_CONNECTED, C.UX_UCS_ERR_TIMED_OUT:
		return true
	}
	// Errors count downwards, so this range covers the failures of links and of endpoints.
	return s <= C.UX_UCS_ERR_FIRST_LINK_FAILURE && s >= C.UX_UCS_ERR_LAST_ENDPOINT_FAILURE
}

// check gives nil for UCS_OK, and a [Status] for any other.
func check(s C.ux_status) error {
	if s == C.UX_UCS_OK {
		return nil
	}
	return Status(s)
}
