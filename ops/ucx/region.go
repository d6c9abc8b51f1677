package ucx

import (
	"bytes"
	"context"
	"encoding/gob"
	"maps"
	"slices"
	"time"

	"scenariorunner/native/device"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

const regionKind ops.Kind = "region"

// regionKey is all that a peer needs to reach a region.
type regionKey struct {
	// Manager is the identity of the manager that it is registered with.
	Manager uint64
	Span    device.Span
	Packed  []byte
}

// region is a buffer that peers can put into and get from.
type region struct {
	regionKey
	manager *manager
	mapping *native.Mapping
	// rest, if set, ends the progress that Drain has started.
	rest func()
}

func (*region) Kind() ops.Kind { return regionKind }

func (r *region) Describe() []byte {
	var description bytes.Buffer
	_ = gob.NewEncoder(&description).Encode(r.regionKey) // Plain data into memory cannot fail.
	return description.Bytes()
}

// Drain has even a manual manager answer the flushes of the region's peers.
func (r *region) Drain(time.Time) error {
	if r.rest == nil {
		r.rest = r.manager.worker.Drive()
	}
	return nil
}

// Release first takes in what has come from peers that could not flush.
func (r *region) Release() error {
	if r.manager.worker.Progress(); r.rest != nil {
		r.rest()
	}
	if err := r.mapping.Unmap(); err != nil {
		return failure(err, "deregister %d bytes", r.Span.Size)
	}
	return nil
}

// remoteRegion is a region as a process that puts or gets sees it.
type remoteRegion struct {
	regionKey
	keys map[*conn]*native.Key
}

func (*remoteRegion) Kind() ops.Kind { return regionKind }

func (r *remoteRegion) Restore(description []byte) error {
	if gob.NewDecoder(bytes.NewReader(description)).Decode(&r.regionKey) != nil || r.Manager == 0 {
		return ops.Errorf(ops.Invalid, "it does not come from ucx.register")
	}
	r.keys = map[*conn]*native.Key{}
	return nil
}

// keyOn gives the region's key for a connection.
func (r *remoteRegion) keyOn(k *conn) (*native.Key, error) {
	if key := r.keys[k]; key != nil {
		return key, nil
	}
	key, err := k.endpoint.Unpack(r.Packed)
	if err != nil {
		return nil, k.failure(err, "unpack the region's key on "+k.String())
	}
	// A connection takes its keys with it.
	maps.DeleteFunc(r.keys, func(old *conn, _ *native.Key) bool {
		return old.closed() && !slices.ContainsFunc(old.manager.openRequests(old), (*request).Active)
	})
	r.keys[k] = key
	return key, nil
}

// Drain waits until this process's transfers have left the region alone. How they ended is for their requests to report.
func (r *remoteRegion) Drain(deadline time.Time) error {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	for k := range r.keys {
		if k.lost() {
			continue
		}
		for _, open := range k.manager.openRequests(k) {
			if open.remote == r {
				open.native.Wait(ctx)
			}
		}
		if err := k.await(ctx, k.endpoint.Flush(), "deliver its puts before their region ends"); err != nil && err.Code == ops.Timeout {
			return err
		}
	}
	return nil
}

func (r *remoteRegion) Release() error {
	for _, key := range r.keys {
		key.Drop()
	}
	return nil
}

type registerArgs struct {
	Manager ops.Ref[*manager]    `arg:"manager" is:"parent,read" help:"The manager through which peers reach it."`
	Buffer  ops.Ref[*ops.Buffer] `arg:"buffer" is:"shared,read" help:"The bytes. It is busy until the region ends."`
}

type registerResult struct {
	Self ops.Ref[*region] `result:"self" help:"The region."`
	Size int64            `result:"size" help:"Its length in bytes."`
}

var registerOp = &ops.Spec[registerArgs, registerResult]{
	Name:  "ucx.register",
	Help:  "Registers a buffer as a region, which a manager's peers can put into and get from.",
	Notes: "Its key is copied now, so using it needs nothing of its process. It ends with its manager.",
	Uses:  usesUCX,
	Needs: needsOneSided,
	Foresee: func(a registerArgs) ops.Resource {
		if b := a.Buffer.Get(); b != nil {
			return &remoteRegion{regionKey: regionKey{Span: b.Span}}
		}
		return nil
	},
	Run: func(c ops.Call, a registerArgs) (registerResult, error) {
		m, b := a.Manager.Get(), a.Buffer.Get()
		if err := unmirrored(c, "it cannot be a region", b); err != nil {
			return registerResult{}, err
		}
		if err := m.prepare(c, b.Span.Memory); err != nil {
			return registerResult{}, err
		}
		span := b.Span
		if span.Size == 0 {
			span.Address = 0 // There may be no byte to register, so UCX brings its own.
		}
		mapping, err := m.library.Map(span)
		if err != nil {
			return registerResult{}, failure(err, "register %d bytes of %s memory", span.Size, span.Memory)
		}
		r := &region{manager: m, mapping: mapping, regionKey: regionKey{Manager: m.Identity, Span: mapping.Span}}
		if r.Packed, err = mapping.Pack(); err != nil {
			_ = mapping.Unmap() // The first failure is the cause.
			return registerResult{}, failure(err, "pack the key of %d bytes of %s memory", span.Size, span.Memory)
		}
		return registerResult{Self: ops.Hold(c, r, ops.Lifetime{Within: m, Uses: []ops.Resource{b}}), Size: span.Size}, nil
	},
}

type deregisterArgs struct {
	Region ops.Ref[*region] `arg:"region" is:"released" help:"The region."`
	Force  bool             `arg:"force" default:"false" is:"force" trust:"lets peers reach memory that is no longer registered" help:"Whether to go ahead as a buggy program would: it waits for no transfer, and peers can still try the key. The process then serves no later case."`
}

var deregisterOp = &ops.Spec[deregisterArgs, ops.None]{
	Name:  "ucx.deregister",
	Help:  "Ends a region, which is stale from then on.",
	Notes: "It first waits for the puts and gets that are on their way to it.",
	Run: func(c ops.Call, a deregisterArgs) (ops.None, error) {
		if a.Force {
			return ops.None{}, c.ForceRelease(a.Region.Get())
		}
		return ops.None{}, c.Release(a.Region.Get())
	},
}
