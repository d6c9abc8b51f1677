package ops

// Watcher is a check that [Call.Watch] has registered.
type Watcher interface {
	// CheckNow runs the check. Damage that it finds fails the case even if the process is lost later.
	CheckNow()
	// Stop ends the watch. The resource's Release calls it, and reports the same damage itself.
	Stop()
}
