package mem

import (
	"cmp"

	"scenariorunner/native/device"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// This file compares device memory of two processes in place: the expected side's
// process exports ("lends") its bytes, and the actual side's process maps them and compares.

const (
	// mapFrom is the size from which mapping a side is quicker than digesting it.
	mapFrom = 128 << 10
	// loanSize bounds the scratch memory into which the lender copies bytes that it cannot export in place.
	loanSize = 256 << 20
)

// canMap reports whether the side lies in device memory that another process may be able to map.
func (s side) canMap(c ops.Call) bool {
	settings := c.Settings()
	if !settings.OnGPU && !settings.Needs.Has(ops.NeedSharing) {
		return false
	}
	if b, isBuffer := s.Handle.Get().(*ops.Buffer); isBuffer {
		return !b.Span.Memory.OnHost()
	}
	return isPaged(s.Handle.Kind)
}

// compareMapped compares both sides whole. It gives no findings if the processes cannot share memory,
// or the device has no room for scratch memory. The caller then compares digests.
func (m *remoteMatcher) compareMapped() (none ops.Opt[findings], err error) {
	lender := m.expected.Handle.Proc
	ask := lendArgs{Side: m.expected}
	defer func() {
		if ask.Scratch.ID != 0 {
			_, endErr := endLoanPart.Call(m.co, lender, ask)
			err = cmp.Or(err, endErr)
		}
	}()

	var found findings
	for ask.Start < m.rule.Size {
		lent, err := lendPart.Call(m.co, lender, ask)
		if err != nil && ops.Classify(err).Code == ops.NoMemory {
			return none, nil // Digests need no memory on the device.
		}
		if err != nil {
			return none, err
		}
		ask.Scratch = lent.Scratch
		args := matchLoanArgs{Actual: m.actual, Rule: m.rule, Start: ask.Start, Loan: lent.Export}
		matched, err := matchLoanPart.Call(m.co, m.actual.Handle.Proc, args)
		if err != nil || matched.CannotMap {
			return none, err
		}
		found.add(matched.Findings)
		ask.Start += lent.Export.Size
	}
	return ops.Some(found), nil
}

type lendArgs struct {
	Side  side
	Start int64
	// Scratch is the memory of the step's earlier loan, if that needed any.
	Scratch ops.Ref[*ops.Buffer]
}

// loan is the exported bytes of a side, from lendArgs.Start on. Scratch is set if they are a copy.
type loan struct {
	Export  device.Export
	Scratch ops.Ref[*ops.Buffer]
}

var lendPart = &ops.Part[lendArgs, loan]{
	Name: "compare/lend",
	Run: func(c ops.Call, a lendArgs) (loan, error) {
		d, err := c.Device()
		if err != nil {
			return loan{}, err
		}
		if b, isBuffer := a.Side.Handle.Get().(*ops.Buffer); isBuffer && a.Start == 0 {
			// Some kinds of memory cannot be exported. Those are copied, as a cache's rows are.
			if exported, err := d.Export(b.Span); err == nil {
				return loan{Export: exported}, nil
			}
		}
		return lendCopy(c, d, a)
	},
}

// lendCopy gathers the side's next bytes into scratch memory, which the case holds until the loan ends.
func lendCopy(c ops.Call, d device.Device, a lendArgs) (_ loan, err error) {
	r, err := a.Side.open(c)
	if err != nil {
		return loan{}, err
	}
	defer r.close(&err)
	if a.Scratch.ID == 0 {
		// A GPU maps a multiple of its pages quickest.
		const page = 2 << 20
		request := memory.Request{Memory: device.Global, Shape: []int64{min((r.Size+page-1)/page*page, loanSize)}}
		scratch, err := memory.Alloc(c, request)
		if err != nil {
			return loan{}, err
		}
		a.Scratch = ops.Hold(c, scratch, ops.Lifetime{})
	}

	lent := a.Scratch.Get().Span
	lent.Size = min(lent.Size, r.Size-a.Start)
	for done := int64(0); done < lent.Size; {
		window, err := r.window(a.Start+done, a.Start+lent.Size)
		if err != nil {
			return loan{}, err
		}
		if err := d.Copy(lent.Slice(done, window.Size), window); err != nil {
			return loan{}, err
		}
		done += window.Size
	}
	exported, err := d.Export(lent)
	return loan{Export: exported, Scratch: a.Scratch}, err
}

var endLoanPart = &ops.Part[lendArgs, ops.None]{
	Name: "compare/end-loan",
	Run:  func(c ops.Call, a lendArgs) (ops.None, error) { return ops.None{}, c.Release(a.Scratch.Get()) },
}

type matchLoanArgs struct {
	Actual side
	Rule   rule
	// Loan has the other side's bytes from Start on.
	Start int64
	Loan  device.Export
}

type matchedLoan struct {
	Findings findings
	// CannotMap says that the loan lies on another machine, or on a GPU that is out of reach.
	CannotMap bool
}

var matchLoanPart = &ops.Part[matchLoanArgs, matchedLoan]{
	Name: "compare/match-loan",
	Run: func(c ops.Call, a matchLoanArgs) (_ matchedLoan, err error) {
		d, err := c.Device()
		if err != nil {
			return matchedLoan{}, err
		}
		allocation, err := d.Import(a.Loan)
		if err != nil && ops.Classify(err).Code != ops.DeviceFault {
			return matchedLoan{CannotMap: true}, nil
		}
		if err != nil {
			return matchedLoan{}, err
		}
		defer func() { err = cmp.Or(err, d.Free(allocation)) }()

		actual, err := a.Actual.open(c)
		if err != nil {
			return matchedLoan{}, err
		}
		defer actual.close(&err)
		lent := a.Loan.Within(allocation)
		expected := &reader{call: c}
		expected.Size = lent.Size
		expected.Window = func(offset, limit int64) (device.Span, error) {
			return lent.Slice(offset-a.Start, limit), nil
		}
		defer expected.close(&err)
		found, err := match(a.Rule, actual, expected, a.Start, a.Start+lent.Size)
		return matchedLoan{Findings: found}, err
	},
}
