package nixl

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"scenariorunner/native/device"
	native "scenariorunner/native/nixl"
	"scenariorunner/ops"
)

const regionKind ops.Kind = "NIXL region"

// regionKey is what any process can know of a region.
type regionKey struct {
	// Agent names the agent, and ID counts its regions.
	Agent  string
	ID     uint64
	Memory native.Memory
}

// remoteRegion is a region as a process that writes or reads sees it.
type remoteRegion struct {
	regionKey
	// traffic holds this process's transfers to and from it, and sheds those that have ended as it grows.
	traffic []*traffic
}

func (*remoteRegion) Kind() ops.Kind { return regionKind }
func (*remoteRegion) Release() error { return nil }

func (r *remoteRegion) Restore(description []byte) error {
	return json.Unmarshal(description, &r.regionKey)
}

func (r *remoteRegion) add(t *traffic) {
	if len(r.traffic) == cap(r.traffic) {
		r.traffic = slices.DeleteFunc(r.traffic, func(t *traffic) bool { return !t.Active() })
	}
	r.traffic = append(r.traffic, t)
}

// Drain waits until this process's transfers have left the region alone. How they ended is for their requests to report.
func (r *remoteRegion) Drain(deadline time.Time) error {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	for _, t := range r.traffic {
		if _, ended := t.native.Wait(ctx); !ended {
			return ops.Errorf(ops.Timeout, "a transfer is still using the region")
		} else if t.Active() && !t.endsWithCase {
			return ops.Errorf(ops.Busy, "the region is in use by a request that was released while it was pending (nixl.close its agent first)")
		}
	}
	return nil
}

// region is a buffer that an agent has registered.
type region struct {
	key    regionKey
	agent  *agent
	buffer *ops.Buffer
}

func (*region) Kind() ops.Kind { return regionKind }

func (r *region) Describe() []byte {
	description, _ := json.Marshal(r.key) // Plain data cannot fail.
	return description
}

func (r *region) Release() error {
	delete(r.agent.regions, r.key.ID)
	if err := r.agent.native.Deregister(r.key.Memory); err != nil {
		return failure(ops.Invalid, "deregister the region", err)
	}
	return nil
}

// serving gives the regions of this process through which NIXL may reach a region's
// bytes. It looks a range up by address, so they are all of the agent's that overlap it.
func serving(k regionKey) (regions []ops.Resource) {
	if a := agents[k.Agent]; a != nil {
		for _, r := range a.regions {
			if r.key.Memory.Overlaps(k.Memory) {
				regions = append(regions, r)
			}
		}
	}
	return regions
}

type registerArgs struct {
	Agent  ops.Ref[*agent]      `arg:"agent" is:"parent,written" help:"The agent that registers it."`
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"shared,read" help:"The memory, of any kind. It is busy until the region ends."`
}

type registerResult struct {
	Self ops.Ref[*region] `result:"self" help:"The region."`
	Size int64            `result:"size" help:"Its length in bytes."`
}

var registerOp = &ops.Spec[registerArgs, registerResult]{
	Name:  "nixl.register",
	Help:  "Registers a buffer with an agent, for transfers from and to it.",
	Notes: "A peer learns of the region at its next nixl.connect.",
	Uses:  uses,
	Foresee: func(args registerArgs) ops.Resource {
		if b := args.Buffer.Get(); b != nil {
			return &region{key: regionKey{Memory: native.Memory{Size: b.Span.Size}}}
		}
		return nil
	},
	Run: func(c ops.Call, args registerArgs) (registerResult, error) {
		a, buffer := args.Agent.Get(), args.Buffer.Get()
		if s := c.Settings(); buffer.Backing != nil && s.Flag("gdr") == ops.Emulated && s.OnGPU {
			return registerResult{}, ops.Lackingf("an emulated mapping follows the GPU only during a step, so it cannot be a region")
		}
		memory, err := memoryOf(c, buffer.Span)
		if err != nil {
			return registerResult{}, err
		}
		if err := a.native.Register(memory); native.LacksCUDA(err) {
			return registerResult{}, ops.Lackingf("NIXL's UCX cannot use GPU memory (it needs a build with CUDA support, and the libcudart of its own CUDA version, as make nixl gets)")
		} else if err != nil {
			return registerResult{}, failure(ops.Invalid, "register the buffer", err)
		}
		a.lastRegion++
		r := &region{key: regionKey{Agent: a.native.Name, ID: a.lastRegion, Memory: memory}, agent: a, buffer: buffer}
		a.regions[r.key.ID] = r
		return registerResult{Self: ops.Hold(c, r, ops.Lifetime{Within: a, Uses: []ops.Resource{buffer}}), Size: memory.Size}, a.renewStopper(c)
	},
}

// memoryOf describes a span to NIXL, for which an emulated device's memory is the host's.
func memoryOf(c ops.Call, s device.Span) (native.Memory, error) {
	memory := native.Memory{Address: s.Address, Size: s.Size}
	if s.Memory.OnHost() {
		return memory, nil
	}
	d, err := c.Device()
	if err == nil && !d.Emulated() {
		memory.OnGPU, memory.GPU = true, c.Settings().GPU
	}
	return memory, err
}

type deregisterArgs struct {
	Region ops.Ref[*region] `arg:"region" is:"released" help:"The region."`
	Force  bool             `arg:"force" default:"false" is:"force" trust:"lets transfers reach memory that is not registered" help:"Whether to go ahead although the region is busy, and leave its key in use, as a buggy program would."`
}

var deregisterOp = &ops.Spec[deregisterArgs, ops.None]{
	Name: "nixl.deregister",
	Help: "Ends a region.",
	Notes: "It first waits for the transfers that have it as remote, and is stale from then on. " +
		"After force, it still serves as remote, and its process serves no later case.",
	Uses: uses,
	Run: func(c ops.Call, a deregisterArgs) (ops.None, error) {
		if a.Force {
			return ops.None{}, c.ForceRelease(a.Region.Get())
		}
		return ops.None{}, c.Release(a.Region.Get())
	},
}
