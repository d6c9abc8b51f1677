package shrink

import "slices"

// dropExchanges keeps or drops the two ends of a message together. Parted, they
// mostly hang, and that is the slowest way for a candidate to be refused.
func (s *search) dropExchanges() { s.dropAlong(otherEnds(s.best.draft)) }

func (s *search) dropSteps() { s.dropAlong(nil) }

// otherEnds pairs the steps that answer each other, by their ids, both ways.
func otherEnds(d draft) map[int]int {
	ends := map[int]int{}
	var open []step
	for _, st := range d.all() {
		if i := slices.IndexFunc(open, st.answers); i >= 0 {
			ends[st.id], ends[open[i].id] = open[i].id, st.id
			open = slices.Delete(open, i, i+1)
		} else if st.args.Get("tag") != nil {
			open = append(open, st)
		}
	}
	return ends
}

// dropAlong drops steps, each with its partner if it has one.
func (s *search) dropAlong(partners map[int]int) {
	clear(s.hung)
	s.thin(func(c candidate) int { return len(s.spare(c.draft, partners)) }, func(c candidate, from, to int) candidate {
		return candidate{draft: s.without(c.draft, s.spare(c.draft, partners)[from:to], partners)}
	})
}

// spare lists the steps that may go: all but the causes, the repeats around them, their partners, and the only makers of their names.
func (s *search) spare(d draft, partners map[int]int) (ids []int) {
	all, makers := d.all(), map[string]int{}
	for _, step := range all {
		for _, name := range step.made() {
			makers[name]++
		}
	}
	needed, wanted := map[int]bool{}, map[string]bool{}
	for _, st := range slices.Backward(all) {
		needed[st.id] = s.causes[st.id] || needed[partners[st.id]] ||
			slices.ContainsFunc(st.body, func(inner step) bool { return needed[inner.id] }) ||
			slices.ContainsFunc(st.made(), func(name string) bool { return wanted[name] && makers[name] == 1 })
		if !needed[st.id] {
			ids = append(ids, st.id)
			continue
		}
		for _, name := range s.usedBy(st) {
			wanted[name] = true
		}
	}
	slices.Reverse(ids)
	return ids
}

// without drops steps, whose ids are in order, and those that then lack a name or their earlier partner.
func (s *search) without(d draft, ids []int, partners map[int]int) draft {
	dropped := map[int]bool{}
	gone, unconditional := map[string]bool{}, map[string]bool{}
	return d.replace(func(st step) []step {
		_, drop := slices.BinarySearch(ids, st.id)
		drop = drop || dropped[partners[st.id]] || slices.ContainsFunc(s.usedBy(st), func(name string) bool { return gone[name] })
		for _, name := range st.made() {
			// Of two steps with an `if` that make one name, either may stay.
			_, rival := gone[name]
			gone[name] = drop && (!rival || gone[name] || unconditional[name])
			unconditional[name] = st.keys.Get("if") == nil
		}
		if dropped[st.id] = drop; drop {
			return nil
		}
		return []step{st}
	})
}
