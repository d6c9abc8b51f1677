package ops

import (
	"reflect"
	"time"
)

// Kind is the sort of thing that a handle stands for, such as "buffer".
type Kind string

// Resource is something that a worker holds for a case. It must be a pointer.
type Resource interface {
	// Kind must work on a nil receiver.
	Kind() Kind
	// Release is called once. An error fails the case: at the releasing step, or
	// else at the step that made the resource.
	Release() error
}

// Activity is a resource that goes on in the background, such as a request.
// It outlives a round of repeat while it is active or has an error to report.
type Activity interface {
	Resource
	// Active reports whether it may still touch what it uses. It does not block.
	Active() bool
	// Settle waits for an end that no step has seen or excused, and gives its
	// error, or one with the code [Timeout] at the deadline. It changes nothing,
	// so it may be called again.
	Settle(deadline time.Time) error
}

// Request is a resource that stands for a transfer which a step has posted. A case's timeline shows when it was open.
type Request interface {
	Resource
	// IsOpen reports whether no step has seen the transfer end yet. It must neither block nor call a library.
	IsOpen() bool
}

// Bracketed is a resource that is told of each handler that takes it.
type Bracketed interface {
	Resource
	// Enter runs before the handler.
	Enter() error
	// Leave runs after the handler, unless that released the resource.
	Leave() error
}

// Composite is a stand-in from [Spec.Foresee] that also knows the handles in the other fields of its result.
type Composite interface {
	Resource
	// ForeseeParts gives their stand-ins, by the field's name: one for each item of a list, one for a single
	// handle, and none for an [Opt] that is absent. A stand-in may be nil. Only a run knows the other fields.
	ForeseeParts() map[string][]Resource
}

// Lifetime ties a resource to others that the case holds. With the zero value
// it lasts until the end of the case, or of the round of repeat that made it.
type Lifetime struct {
	// Within is the resource whose end also ends this resource, unless the end of a round does so first.
	Within Resource
	// Owner is as Within, but this resource outlives the round that made it.
	Owner Resource
	// Uses lists the resources that are busy while this resource is held or, if it is an
	// [Activity], while it is active.
	Uses []Resource
}

// AsResources gives a list of resources of one type as [Lifetime.Uses] takes it.
func AsResources[T Resource](list []T) []Resource {
	resources := make([]Resource, len(list))
	for i, r := range list {
		resources[i] = r
	}
	return resources
}

// Handle names a resource in one process of a case.
type Handle struct {
	Proc string
	ID   uint64
	Kind Kind
}

// Ref is a handle as an argument or a result. Where T is an interface, an
// argument takes every kind that implements it, and a result needs a kind tag.
type Ref[T Resource] struct {
	Handle
	resource T
	// bound is the resource that Bind was given, whatever its type.
	bound Resource
}

// Hold gives r to the case, which releases it in time. Holding a resource again
// gives the same handle.
func Hold[T Resource](c Call, r T, l Lifetime) Ref[T] {
	return Ref[T]{Handle: c.Register(r, l), resource: r, bound: r}
}

// Get gives the resource, which is live: a step with a stale handle fails
// before its handler runs. Outside a worker it gives a stand-in, or nil.
func (r Ref[T]) Get() T { return r.resource }

// StandIn gives what [Spec.Foresee] gave for the handle, or nil. Unlike Get, it serves
// where the stand-in has another type than T, as that of a [Copy] may.
func (r Ref[T]) StandIn() Resource { return r.bound }

// Reference is a pointer to a [Ref] of any type, as the engine sees it.
type Reference interface {
	// Target is the handle, to read or set.
	Target() *Handle
	// Bind sets the resource, and reports whether it has the right type.
	Bind(r Resource) bool
	// StaticKind is the kind of the Ref's type, or "" for an interface.
	StaticKind() Kind
	// BlankCopy gives a new zero value of the Ref's type if that is a [Copy], and else nil.
	BlankCopy() Copy
}

// Target implements [Reference].
func (r *Ref[T]) Target() *Handle { return &r.Handle }

// Bind implements [Reference].
func (r *Ref[T]) Bind(resource Resource) (ok bool) {
	r.bound = resource
	r.resource, ok = resource.(T)
	return ok
}

// StaticKind implements [Reference].
func (*Ref[T]) StaticKind() Kind {
	var zero T
	if Resource(zero) == nil {
		return ""
	}
	return zero.Kind()
}

// BlankCopy implements [Reference].
func (*Ref[T]) BlankCopy() Copy {
	var zero T
	_, isCopy := Resource(zero).(Copy)
	if !isCopy || reflect.TypeFor[T]().Kind() != reflect.Pointer {
		return nil
	}
	return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(Copy)
}
