package ops

import "time"

// Portable is a resource that steps in any process can take as a [Copy], such
// as the key of a registered region.
type Portable interface {
	Resource
	// Describe gives what its copies are made from. It is called once, when the resource is held.
	Describe() []byte
}

// Linking is a [Portable] that leads to other resources, which may lie in any processes, as a route leads to
// its two caches. An op that works on them tags its argument `is:"followed"`, and gets them by [Coordinator.Ends].
type Linking interface {
	Portable
	Ends() []Handle
}

// Copy stands for a [Portable] of the same kind. An argument that is a [Ref] to
// a Copy takes a handle from any process, needs nothing of that process, and
// has no say in where the step runs.
//
// A process makes one copy of each original, and releases it after the original
// has ended and nothing uses the copy. The handle is stale once the original
// has been released, but not after [Call.ForceRelease] or the death of its process.
type Copy interface {
	Resource
	// Restore fills a zero value from the original's description.
	Restore(description []byte) error
}

// Draining is a [Portable] or a [Copy] between which bytes may still be on their way. Before a step, a round or
// the case releases an original, or a resource that it lies within, the original is drained, and then each of its
// copies. A release by force drains nothing, and neither does a step with [Traits.SkipsDrain].
// A process that is stopped, or at work for another item of a parallel step, is passed over.
type Draining interface {
	Resource
	// Drain returns once nothing more will reach the original from here, or fails with [Timeout] at the deadline.
	Drain(deadline time.Time) error
}
