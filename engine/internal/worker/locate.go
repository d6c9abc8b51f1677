package worker

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"scenariorunner/native/network"
)

// Member is one process of a case.
type Member struct {
	Name string
	// Launcher is the command that starts the process, or nil.
	Launcher []string
}

// StartFailure says that a member's worker did not start.
func (m Member) StartFailure(cause error) error {
	if m.Launcher == nil {
		return fmt.Errorf("start the process %s: %w", m.Name, cause)
	}
	return fmt.Errorf("start the process %s through %s: %w", m.Name, m.Launcher[0], cause)
}

// Layout holds the links of each member, by name. It is nil if all members share one network.
type Layout map[string][]network.Link

// locator is the part of a pool that knows where launchers put their processes.
type locator struct {
	// surveying guards layouts. It is held during a whole survey, so that parallel cases share one survey.
	surveying sync.Mutex
	// layouts is keyed by the list of members.
	layouts map[string]Layout
	// waiting holds a *Process for each member that has said where it is, and has not had its settings yet.
	// That process becomes the member's first worker, so that asking costs no launch of its own.
	waiting sync.Map
}

// keyOf makes a map's key of members.
func keyOf(members ...Member) string {
	key, _ := json.Marshal(members) // Members hold only text.
	return string(key)
}

// Layout finds out in which network each process of a case is, and how it reaches the others.
func (p *Pool) Layout(members []Member, limit time.Duration) (Layout, error) {
	launches := slices.ContainsFunc(members, func(m Member) bool { return m.Launcher != nil })
	if !launches || len(members) == 1 {
		return nil, nil
	}
	p.surveying.Lock()
	defer p.surveying.Unlock()
	key := keyOf(members...)
	if layout, known := p.layouts[key]; known {
		return layout, nil
	}
	layout, err := p.survey(members, max(limit, minStartLimit))
	if err != nil {
		return nil, err
	}
	if p.layouts == nil {
		p.layouts = map[string]Layout{}
	}
	p.layouts[key] = layout
	return layout, nil
}

// survey asks the members themselves for their layout.
func (p *Pool) survey(members []Member, limit time.Duration) (Layout, error) {
	// Every member first tells its network and its addresses.
	places, err := p.locateAll(members, nil, limit)
	if err != nil {
		return nil, err
	}
	inOtherNetwork := func(place network.Place) bool { return place.ID != places[0].ID }
	if !slices.ContainsFunc(places, inOtherNetwork) {
		return nil, nil
	}

	// Then every member looks up its routes to all those addresses.
	places, err = p.locateAll(members, addressesOf(places), limit)
	if err != nil {
		return nil, err
	}
	layout := Layout{}
	for i, member := range members {
		layout[member.Name] = network.Links(places[i], places)
	}
	return layout, nil
}

// addressesOf lists each address of the places once, in order.
func addressesOf(places []network.Place) []netip.Addr {
	var addresses []netip.Addr
	for _, place := range places {
		for _, address := range place.Addresses {
			addresses = append(addresses, address.Prefix.Addr())
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return slices.Compact(addresses)
}

// locateAll asks all members at once. Its error is that of the first member that failed.
func (p *Pool) locateAll(members []Member, destinations []netip.Addr, limit time.Duration) ([]network.Place, error) {
	places := make([]network.Place, len(members))
	failures := make([]error, len(members))
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() {
			places[i], failures[i] = p.locate(member, destinations, limit)
		})
	}
	asking.Wait()
	for i, err := range failures {
		if err != nil {
			return nil, members[i].StartFailure(err)
		}
	}
	return places, nil
}

// locate asks where a member is, and for its routes to the destinations. A launched worker is left waiting.
func (p *Pool) locate(member Member, destinations []netip.Addr, limit time.Duration) (network.Place, error) {
	if member.Launcher == nil {
		return network.Locate(destinations)
	}
	spec := Spec{Name: member.Name, Launcher: member.Launcher}
	process, answer, err := p.reach(spec, hello{Locate: true, Destinations: destinations}, limit)
	if err != nil {
		return network.Place{}, err
	}
	p.waiting.Store(keyOf(member), process)
	return answer.Place, nil
}

// reach sends a hello to the member's waiting worker, or else to a new worker.
func (p *Pool) reach(spec Spec, h hello, limit time.Duration) (*Process, greeting, error) {
	waiting, found := p.waiting.LoadAndDelete(keyOf(Member{Name: spec.Name, Launcher: spec.Launcher}))
	if !found {
		return p.start(spec, h, limit)
	}
	process := waiting.(*Process)
	if process.Exited() {
		process.Retire()
		return p.start(spec, h, limit)
	}
	process.Log.copyTo(spec.Output)
	answer, err := process.introduce(h, limit)
	return process, answer, err
}

// retireWaiting retires the workers that were only asked where they are.
func (l *locator) retireWaiting(retiring *sync.WaitGroup) {
	for _, process := range l.waiting.Range {
		retiring.Go(process.(*Process).Retire)
	}
	l.waiting.Clear()
}
