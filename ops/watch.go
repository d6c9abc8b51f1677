package ops

// Watch registers a check for damage that no step is looking for, such as an overwritten guard.
// A case that fails releases nothing, so it calls the checks that have not been stopped, and keeps
// each error as a failure of the step that called Watch. check must not block or change anything.
// The resource's Release calls stop, and reports the same damage itself.
func Watch(c Call, check func() error) (stop func()) {
	watching, ok := c.(interface{ Watch(func() error) func() })
	if !ok {
		return func() {}
	}
	return watching.Watch(check)
}
