package results

// completeEarlier fills in what an earlier runner did not have to write.
func (r *Run) completeEarlier() {
	for i, install := range r.Installs {
		// An install names no axis if its runner had only one kind.
		if install.Axis == "" {
			r.Installs[i].Axis = "ucx"
			r.Installs[i].Title = "UCX"
		}
	}
}
