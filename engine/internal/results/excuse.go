package results

// CodeStandsFor reports whether an excuse that names the code of one of the case's failures covers that failure.
//
// Unrelated bugs share a code: wrong data and a damaged guard are both a mismatch. So a code stands
// only for the first failure that has it, and for its repetitions, which have the same title.
func (c *Case) CodeStandsFor(f *Failure) bool {
	for _, first := range c.Failures() {
		if first.Code == f.Code {
			return first.Title == f.Title
		}
	}
	return false
}
