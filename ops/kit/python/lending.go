package python

import (
	"cmp"
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/host"
	native "scenariorunner/native/python"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// This file lets Python map the worker's allocations. An allocation is mapped whole, with its guards, when a
// call first takes a buffer in it. That is called lending, and the interpreter is the borrower.
// GPU memory may go the other way: Python allocates it and is its owner, and the worker maps it.

// lender is the session's record of the worker's allocations.
type lender struct {
	// allocations holds the allocations that have not been freed, sorted by address.
	allocations []*allocation
	lastNumber  int64
	// quarantine holds the allocations that have been freed after Python had them, the oldest first.
	quarantine []*allocation
}

// allocation is the memory of one buffer, with its guards.
type allocation struct {
	device.Span
	store memory.Store
	// number identifies the allocation in requests to Python.
	number int64
	// owner is the interpreter that has allocated the memory, or nil if the worker has.
	owner *native.Interpreter
	// borrower is the interpreter that has had an array over the memory, or nil.
	borrower *native.Interpreter
	// addressInPython is the address of the mapping in the borrower's process.
	addressInPython uint64
}

// onGPU reports whether the allocation is in the memory of a real GPU.
func (s *session) onGPU(m device.Memory) bool { return s.settings.OnGPU && !m.OnHost() }

// transports names the back ends whose own ops hand GPU memory to a library.
var transports = []string{"ucx", "nixl", "gdr"}

// pythonOwnsGPUMemory reports whether Python is to allocate the case's GPU memory, for the worker to map.
// UCX writes into mapped GPU memory about 2,000 times slower than into a process's own,
// so the process that registers the memory must be the one that allocates it.
func (s *session) pythonOwnsGPUMemory() bool {
	return s.settings.OnGPU && !slices.ContainsFunc(transports, s.settings.Uses)
}

// lendingStore wraps a store in a case that uses Python, so that the session learns of each allocation and each free.
type lendingStore struct {
	memory.Store
	session *session
	call    ops.Call
}

func (s *session) lendingStore(c ops.Call, store memory.Store) memory.Store {
	return lendingStore{Store: store, session: s, call: c}
}

// AllocShared implements [memory.Store].
func (l lendingStore) AllocShared(m device.Memory, size int64) (device.Span, error) {
	if size == 0 {
		return l.Store.AllocShared(m, size)
	}
	s := l.session
	s.lastNumber++
	a := &allocation{store: l.Store, number: s.lastNumber}
	var err error
	if m == device.Global && s.pythonOwnsGPUMemory() {
		err = s.allocateInPython(l.call, a, size)
	} else {
		a.Span, err = l.Store.AllocShared(m, size)
	}
	if err != nil {
		return device.Span{}, err
	}
	index, _ := s.search(a.Address)
	s.allocations = slices.Insert(s.allocations, index, a)
	return a.Span, nil
}

// allocateInPython has Python allocate GPU memory, and maps it here. Without a Python, the worker allocates it.
func (s *session) allocateInPython(c ops.Call, a *allocation, size int64) error {
	gpu, err := c.Device()
	if err != nil {
		return err
	}
	p, err := s.open(c)
	if err != nil && ops.Classify(err).Lacking {
		a.Span, err = gpu.AllocShared(device.Global, size)
		return err
	}
	if err != nil {
		return err
	}

	exported := device.Export{Memory: device.Global, AllocationSize: size}
	if exported.Machine, err = host.Machine(); err != nil {
		return err
	}
	with := map[string]any{"number": a.number, "size": size}
	if err := s.askOf(p, "allocate", with, &exported.Handle, c.Deadline); err != nil {
		return err
	}
	a.owner = p
	if a.Span, err = gpu.Import(exported); err != nil {
		return cmp.Or(err, s.unmap(p, a))
	}
	return nil
}

// Free implements [memory.Store].
func (l lendingStore) Free(whole device.Span) error {
	s := l.session
	index, found := s.search(whole.Address)
	if !found {
		return l.Store.Free(whole)
	}
	a := s.allocations[index]
	s.allocations = slices.Delete(s.allocations, index, index+1)
	if s.takesRequests(a.borrower) && !s.betweenCases {
		return s.putInQuarantine(a)
	}
	return s.free(a)
}

// takesRequests reports whether p is the worker's living interpreter, and is not retired. p may be nil.
func (s *session) takesRequests(p *native.Interpreter) bool {
	return p != nil && p == s.living() && !s.retired
}

// free releases an allocation in both processes. The process that maps it must let go before the owner frees it.
func (s *session) free(a *allocation) error {
	if a.owner != nil {
		freeErr := a.store.Free(a.Span)
		return cmp.Or(freeErr, s.unmap(a.owner, a))
	}
	unmapErr := s.unmap(a.borrower, a)
	return cmp.Or(a.store.Free(a.Span), unmapErr)
}

func (s *session) unmap(p *native.Interpreter, a *allocation) error {
	if !s.takesRequests(p) {
		return nil
	}
	return s.askOf(p, "unmap", map[string]any{"number": a.number}, nil, noDeadline)
}

// search gives the index at which an allocation that starts at an address stands, or would be inserted.
func (l *lender) search(address uint64) (index int, found bool) {
	return slices.BinarySearchFunc(l.allocations, address, func(a *allocation, address uint64) int {
		return cmp.Compare(a.Address, address)
	})
}

// lend has an interpreter map the allocation that a span lies in.
// It gives the allocation's number, and the span's offset in the allocation.
func (s *session) lend(c ops.Call, p *native.Interpreter, span device.Span) (number, offset int64, err error) {
	index, found := s.search(span.Address)
	if !found {
		index-- // Only the allocation that starts before the address can hold it.
	}
	if index < 0 || !memory.Overlap(s.allocations[index].Span, span) {
		return 0, 0, ops.Errorf(ops.Unsupported, "Python cannot map memory that a library has allocated or mapped")
	}
	a := s.allocations[index]
	switch {
	case a.borrower == p || a.owner == p: // Python has the memory already.
	case a.owner != nil:
		return 0, 0, ops.Errorf(ops.Stale, "the buffer's GPU memory belonged to an interpreter that has ended")
	default:
		if err := s.mapInPython(c, p, a); err != nil {
			return 0, 0, err
		}
	}
	a.borrower = p
	return a.number, int64(span.Address - a.Address), nil
}

func (s *session) mapInPython(c ops.Call, p *native.Interpreter, a *allocation) error {
	export := host.Export
	if gpu, isDevice := a.store.(device.Sharer); isDevice {
		export = gpu.Export
	}
	exported, err := export(a.Span)
	if err != nil {
		return err
	}
	pin := a.Memory == device.Pinned && s.settings.OnGPU
	with := map[string]any{"number": a.number, "export": exported, "pin": pin}
	return s.askOf(p, "map", with, &a.addressInPython, c.Deadline)
}
