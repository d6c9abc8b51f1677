package python

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/ops"
)

// Python may still have an array over a buffer that is freed, or may have given its address to a library.
// So those addresses stay out of use for a while. On the host any use of them is a fault.
// A GPU cannot do that, so there the memory stays allocated, with poison in it that must not change.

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

// revoke takes an allocation from Python, and reports whether Python has kept an array over it.
func (s *session) revoke(a *allocation) (kept bool, err error) {
	if s.isInUse(a.borrower) {
		err = s.askOf(a.borrower, "revoke", map[string]any{"number": a.number}, &kept, noDeadline)
	}
	return kept, err
}

func (s *session) trimQuarantine() error {
	for i := 0; i < len(s.quarantine) && s.quarantineIsFull(); {
		a := s.quarantine[i]
		// Python itself leaves the host's addresses out of use for as long as it has an array over them.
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

// discharge gives back an allocation that has left the quarantine.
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

// wasFreed reports whether an address in Python's process lies in the host's memory of a buffer that has been freed.
func (s *session) wasFreed(address uint64) bool {
	return slices.ContainsFunc(s.quarantine, func(a *allocation) bool {
		return !s.onGPU(a.Memory) && a.borrower == s.interpreter.Load() && address-a.addressThere < uint64(a.Size)
	})
}
