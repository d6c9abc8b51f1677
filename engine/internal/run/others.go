package run

import (
	"slices"

	"scenariorunner/engine/internal/plan"
	"scenariorunner/ops"
)

// addOthers adds further failures to a case's first failure. It leaves out
// those that the case has already, and those that merely follow from earlier failures.
func (c *runningCase) addOthers(first *plan.Failure, others ...*plan.Failure) {
	for _, f := range others {
		kept := first.All()
		isSame := func(k *plan.Failure) bool {
			return k.Place == f.Place && k.Proc == f.Proc && k.Code == f.Code && k.Title == f.Title
		}
		if slices.ContainsFunc(kept, isSame) || c.merelyFollows(f, kept) {
			continue
		}
		alone := *f
		alone.Others = nil
		first.Others = append(first.Others, &alone)
	}
}

// withFaults adds faults to a failure. If that is nil, the first fault takes its place.
func (c *runningCase) withFaults(failed *plan.Failure, faults []fault) *plan.Failure {
	for _, f := range faults {
		if failed == nil {
			failed = f.Failure
		}
		c.addOthers(failed, f.Failure)
	}
	return failed
}

// merelyFollows reports whether a failure is only a result of the case's earlier failures.
func (c *runningCase) merelyFollows(f *plan.Failure, earlier []*plan.Failure) bool {
	comesAfter := func(codes ...ops.Code) bool {
		return slices.ContainsFunc(earlier, func(e *plan.Failure) bool { return slices.Contains(codes, e.Code) })
	}
	peerIsGone := c.lostProcess.Load() || comesAfter(ops.Crash, ops.PeerLost, ops.Unreachable)
	switch f.Code {
	case ops.PeerLost, ops.Unreachable, ops.Canceled, ops.Stale:
		return peerIsGone
	case ops.Timeout:
		return peerIsGone || comesAfter(ops.Timeout, ops.DeviceFault)
	case ops.DeviceFault:
		// A fault breaks its process's device for every later call.
		brokeDevice := func(e *plan.Failure) bool { return e.Code == ops.DeviceFault && e.Proc == f.Proc }
		return slices.ContainsFunc(earlier, brokeDevice)
	}
	return f.Lacking
}

// corrupts reports whether a failure is of wrong data, which neither stopping an item nor killing a peer causes.
func corrupts(f *plan.Failure) bool {
	return f.Code == ops.Mismatch || f.Code == ops.DeviceFault
}
