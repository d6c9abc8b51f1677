package machine

import (
	"fmt"
	"slices"

	"scenariorunner/ops"
)

// Needs that only the engine has. Their words are none that a back end can offer.
var (
	// HostFields asks for a probe of every back end, so that `host` has all its fields.
	HostFields = ops.Requiring("*fields")
	// details asks for the closer look of [ops.Backend.Examine] at each back end that is probed.
	details = ops.Requiring("*details")
	// Everything asks for the whole record of a machine.
	Everything = HostFields.With(details)
	// OwnCode marks a step that runs the user's own code, which may use any library. It asks for nothing.
	OwnCode = ops.Requiring("*code")
)

// demand is a set of needs with all that follows from them.
type demand struct {
	ops.Needs
	// ofWorker holds the part that sets a worker apart: the back ends in use, their features, and sharing.
	ofWorker ops.Needs
}

// expand adds what the needs imply: the back end of each word and of the device, and what those need in turn.
func (s *Set) expand(n ops.Needs) (demand, error) {
	if unknown := n.Without(s.knownNeeds()); unknown != (ops.Needs{}) {
		return demand{}, fmt.Errorf("an op's traits need %q, of a back end that the program does not list", unknown)
	}
	for {
		grown := n.With(s.implied(n))
		if grown == n {
			break
		}
		n = grown
	}
	if n.Has(ops.NeedDevice) && s.Device() == nil {
		return demand{}, errNoDevice
	}
	return demand{Needs: n, ofWorker: n.Common(s.uses().With(ops.NeedSharing))}, nil
}

// implied gives the needs that follow directly from n.
func (s *Set) implied(n ops.Needs) ops.Needs {
	var more ops.Needs
	if device := s.Device(); device != nil && n.Has(ops.NeedDevice) {
		more = ops.Using(device)
	}
	for _, b := range s.Backends {
		if n.Uses(b.Name) {
			more = more.With(b.Needs)
		}
		// The ops of a displaced back end get the device that has taken its place.
		if n.Uses(b.Name) && b.OpenDevice != nil {
			more = more.With(ops.NeedDevice)
		}
		for _, offer := range requiredOffers(n, b) {
			more = more.With(ops.Using(b)).With(offer.Needs)
		}
	}
	return more
}

// requiredOffers lists the offers of a back end whose words are among the needs.
func requiredOffers(n ops.Needs, b *ops.Backend) []ops.Offer {
	var required []ops.Offer
	for _, offer := range b.AllOffers() {
		if n.Has(ops.Requiring(offer.Word)) {
			required = append(required, offer)
		}
	}
	return required
}

// uses gives the use of every back end, with every feature.
func (s *Set) uses() ops.Needs {
	all := ops.Using(s.Backends...)
	for _, b := range s.Backends {
		for _, feature := range b.Features {
			all = all.With(ops.Feature(b.Name, feature))
		}
	}
	return all
}

func (s *Set) knownNeeds() ops.Needs {
	ofBackends := s.uses().With(ops.Requiring(s.Words()...))
	return ofBackends.With(ops.NeedGPU).With(ops.NeedSharing).With(Everything).With(OwnCode)
}

// demandOf is [Set.expand] with a memory, since every case asks, and most ask alike.
func (s *Set) demandOf(n ops.Needs) (demand, error) {
	if known, ok := s.demands.Load(n); ok {
		return known.(demand), nil
	}
	d, err := s.expand(n)
	if err == nil {
		s.demands.Store(n, d)
	}
	return d, err
}

// Implies reports whether a case with the needs n has the other needs too, by itself or through its back ends.
func (s *Set) Implies(n, other ops.Needs) bool {
	d, err := s.demandOf(n)
	return err == nil && d.Has(other)
}

// Reaches reports whether steps with these needs may use a back end's library:
// by their ops, through another library, or by the user's own code.
func (s *Set) Reaches(n ops.Needs, target *ops.Backend) bool {
	if n.Has(OwnCode) {
		return true
	}
	d, _ := s.demandOf(n) // Needs that cannot be met run no step.
	return slices.ContainsFunc(s.Backends, func(b *ops.Backend) bool {
		return d.Uses(b.Name) && (b == target || slices.Contains(b.BuiltOn, target.Name))
	})
}
