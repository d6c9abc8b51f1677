package ops

// Outstanding is a resource whose verdict must not be lost with its process, such as a program's.
// A process that is killed releases nothing, so the runner asks for the verdict after each step.
type Outstanding interface {
	Resource
	// IfLost gives the failure that stands if the process ends now, or nil. It must not block.
	IfLost() error
}
