package python

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// Python may still have an array over a buffer that is freed, or may have given its address to a library.
// So a freed allocation goes into quarantine, where its addresses are not reused. On the host, Python's mapping loses
// all access rights, so any use is a SIGSEGV. GPU memory cannot be protected in that way. It stays allocated and is
// filled with poison, and a change in the poison shows a write.

const (
	// Past these limits, the oldest allocations leave the quarantine, unless Python still has an array over them.
	mostInQuarantine         = 1024
	mostGPUBytesInQuarantine = 1 << 30
)

// poison is NaN in every floating-point type, and -1 as an index.
var poison = device.Pattern{Kind: device.Constant, Value: 0xff}

func (s *session) putInQuarantine(a *allocation) error {
	_, err := s.revoke(a)
	if s.onGPU(a.Memory) {
		err = cmp.Or(err, a.store.Fill(a.Span, poison))
	} else {
		err = cmp.Or(err, a.store.Free(a.Span))
	}
	s.quarantine = append(s.quarantine, a)
	return cmp.Or(err, s.trimQuarantine())
}

// revoke has Python drop the runner's own arrays over an allocation, and protect it if it is host memory.
// It reports whether the user's code still has an array over the allocation.
func (s *session) revoke(a *allocation) (kept bool, err error) {
	if s.takesRequests(a.borrower) {
		err = s.askOf(a.borrower, "revoke", map[string]any{"number": a.number}, &kept, noDeadline)
	}
	return kept, err
}

// trimQuarantine discharges the oldest allocations, until the quarantine is within its limits.
func (s *session) trimQuarantine() error {
	for i := 0; i < len(s.quarantine) && s.quarantineIsFull(); {
		a := s.quarantine[i]
		// GPU memory must stay while Python has an array over it. Host memory can always leave,
		// since unmap in child/buffers.py keeps the protected mapping in that case.
		if s.onGPU(a.Memory) {
			kept, err := s.revoke(a)
			if err != nil {
				return err
			}
			if kept {
				i++
				continue
			}
		}
		s.quarantine = slices.Delete(s.quarantine, i, i+1)
		if err := s.discharge(a); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) quarantineIsFull() bool {
	var gpuBytes int64
	for _, a := range s.quarantine {
		if s.onGPU(a.Memory) {
			gpuBytes += a.Size
		}
	}
	return len(s.quarantine) > mostInQuarantine || gpuBytes > mostGPUBytesInQuarantine
}

func (s *session) emptyQuarantine() error {
	var first error
	for _, a := range s.quarantine {
		first = cmp.Or(first, s.discharge(a))
	}
	s.quarantine = nil
	return first
}

// discharge releases an allocation that has left the quarantine. It fails if the poison has changed.
func (s *session) discharge(a *allocation) error {
	if !s.onGPU(a.Memory) {
		return s.unmap(a.borrower, a)
	}
	damage := a.checkPoison()
	return cmp.Or(damage, s.free(a))
}

// checkQuarantine fails if Python has written to GPU memory that has been freed.
func (s *session) checkQuarantine() error {
	for _, a := range s.quarantine {
		if !s.onGPU(a.Memory) {
			continue
		}
		if err := a.checkPoison(); err != nil {
			return err
		}
	}
	return nil
}

func (a *allocation) checkPoison() error {
	changed, err := a.store.DiffPattern(a.Span, poison, 1)
	if err != nil || changed.Count == 0 {
		return err
	}
	return ops.Errorf(ops.Stale, "Python has written to a buffer that was freed (%d bytes changed)", changed.Count)
}

// wasFreed reports whether an address in Python's process lies in a host allocation that is in quarantine.
func (s *session) wasFreed(address uint64) bool {
	return slices.ContainsFunc(s.quarantine, func(a *allocation) bool {
		return !s.onGPU(a.Memory) && a.borrower == s.interpreter.Load() && address-a.addressInPython < uint64(a.Size)
	})
}
