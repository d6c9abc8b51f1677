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
	// Manager is the identity of the manager that the region is registered with.
	Manager uint64
	Chain   ops.Chain
	// Packed holds the key of each buffer.
	Packed [][]byte
}

// region is one or more buffers that peers can put into and get from.
type region struct {
	regionKey
	manager  *manager
	mappings []*native.Mapping
	// stopDriving, if set, ends the progress that Drain has started.
	stopDriving func()
}

func (*region) Kind() ops.Kind { return regionKind }

func (r *region) Describe() []byte {
	var description bytes.Buffer
	_ = gob.NewEncoder(&description).Encode(r.regionKey) // Plain data into memory cannot fail.
	return description.Bytes()
}

// Drain has the region's manager make progress, even if it is manual, so that it answers the flushes of its peers.
func (r *region) Drain(time.Time) error {
	if r.stopDriving == nil {
		r.stopDriving = r.manager.worker.Drive()
	}
	return nil
}

func (r *region) Release() error {
	// Peers that could not flush may have puts waiting here. Those must land while the memory is still registered.
	r.manager.worker.Progress()
	if r.stopDriving != nil {
		r.stopDriving()
	}
	return r.unmap()
}

// unmap deregisters every buffer, and gives the first failure.
func (r *region) unmap() error {
	var first error
	for _, mapping := range r.mappings {
		if err := mapping.Unmap(); err != nil && first == nil {
			first = failure(err, "deregister %d bytes", mapping.Span.Size)
		}
	}
	return first
}

// mapSpans registers the memory of each buffer, and packs its key. After an error, the caller must still unmap.
func (r *region) mapSpans(spans []device.Span) error {
	var mapped []device.Span
	for _, span := range spans {
		if span.Size == 0 {
			span.Address = 0 // There may be no byte to register, so UCX allocates one.
		}
		mapping, err := r.manager.library.Map(span)
		if err != nil {
			return failure(err, "register %d bytes of %s memory", span.Size, span.Memory)
		}
		r.mappings = append(r.mappings, mapping)
		mapped = append(mapped, mapping.Span)

		packed, err := mapping.Pack()
		if err != nil {
			return failure(err, "pack the key of %d bytes of %s memory", span.Size, span.Memory)
		}
		r.Packed = append(r.Packed, packed)
	}
	r.Chain = ops.NewChain(mapped...)
	return nil
}

// remoteRegion is a region as a process that puts or gets sees it.
type remoteRegion struct {
	regionKey
	// keys holds the region's key as it was unpacked for each connection that has used the region.
	keys map[*conn]*native.Key
}

func (*remoteRegion) Kind() ops.Kind { return regionKind }

func (r *remoteRegion) Restore(description []byte) error {
	err := gob.NewDecoder(bytes.NewReader(description)).Decode(&r.regionKey)
	if err != nil || r.Manager == 0 {
		return ops.Errorf(ops.Invalid, "it does not come from ucx.register")
	}
	r.keys = map[*conn]*native.Key{}
	return nil
}

// keyOn gives the region's key for a connection, and unpacks it on first use.
func (r *remoteRegion) keyOn(k *conn) (*native.Key, error) {
	if key := r.keys[k]; key != nil {
		return key, nil
	}
	key, err := k.endpoint.Unpack(r.Packed...)
	if err != nil {
		return nil, k.failure(err, "unpack the region's key on "+k.String())
	}
	// A connection that has closed has destroyed its keys. Forget it, unless Drain must still wait for its requests.
	maps.DeleteFunc(r.keys, func(old *conn, _ *native.Key) bool {
		return old.closed() && !slices.ContainsFunc(old.manager.openRequests(old), (*request).Active)
	})
	r.keys[k] = key
	return key, nil
}

// Drain waits until this process's transfers have left the region alone. Their requests report how they ended.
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
		// A put ends before its bytes have arrived, so it takes a flush too.
		err := k.await(ctx, k.endpoint.Flush(), "deliver its puts before their region ends")
		if err != nil && err.Code == ops.Timeout {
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
	Manager ops.Ref[*manager]      `arg:"manager" is:"parent,read" help:"The manager through which peers reach it."`
	Buffer  []ops.Ref[*ops.Buffer] `arg:"buffer" is:"shared,read,single" help:"The bytes. The region's offsets run through a list's buffers in order. Each is busy until the region ends."`
}

type registerResult struct {
	Self ops.Ref[*region] `result:"self" help:"The region."`
	Size int64            `result:"size" help:"Its length in bytes."`
}

var registerOp = &ops.Spec[registerArgs, registerResult]{
	Name:  "ucx.register",
	Help:  "Registers a buffer, or several, as one region, which a manager's peers can put into and get from.",
	Notes: "Its key is copied now, so using it needs nothing of its process. It ends with its manager.",
	Uses:  usesUCX,
	Needs: needsOneSided,
	Check: func(args registerArgs) error { return ops.CheckChain("buffer", args.Buffer) },
	Foresee: func(args registerArgs) ops.Resource {
		if chain, _ := ops.ForeseeChain("buffer", args.Buffer); chain != nil {
			return &remoteRegion{regionKey: regionKey{Chain: *chain}}
		}
		return nil
	},
	Predict: func(args registerArgs) error {
		_, err := ops.ForeseeChain("buffer", args.Buffer)
		return err
	},
	Run: runRegister,
}

func runRegister(c ops.Call, args registerArgs) (registerResult, error) {
	owner := args.Manager.Get()
	buffers := ops.Buffers(args.Buffer)
	chain, err := ops.ChainOf("buffer", args.Buffer)
	if err != nil {
		return registerResult{}, err
	}
	if err := skipIfMirrored(c, "it cannot be a region", buffers...); err != nil {
		return registerResult{}, err
	}
	if err := owner.prepare(c, chain.Memory()); err != nil {
		return registerResult{}, err
	}

	registered := &region{regionKey: regionKey{Manager: owner.Identity}, manager: owner}
	if err := registered.mapSpans(chain.Spans); err != nil {
		_ = registered.unmap() // The first failure is the cause.
		return registerResult{}, err
	}
	lifetime := ops.Lifetime{Within: owner, Uses: ops.AsResources(buffers)}
	return registerResult{Self: ops.Hold(c, registered, lifetime), Size: chain.Size()}, nil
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
