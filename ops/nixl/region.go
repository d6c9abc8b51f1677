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

// regionKey describes a region to other processes.
type regionKey struct {
	// Agent names the agent, and ID counts its regions.
	Agent  string
	ID     uint64
	Memory native.Memory
	Chain  ops.Chain
}

// remoteRegion is a region as a process that writes or reads sees it.
type remoteRegion struct {
	regionKey
	// traffic holds this process's transfers to and from the region. Some of them may have ended.
	traffic []*traffic
}

func (*remoteRegion) Kind() ops.Kind { return regionKind }
func (*remoteRegion) Release() error { return nil }

func (r *remoteRegion) Restore(description []byte) error {
	return json.Unmarshal(description, &r.regionKey)
}

func (r *remoteRegion) addTraffic(moving *traffic) {
	// Dropping ended transfers only when the list is full keeps a long case linear.
	if len(r.traffic) == cap(r.traffic) {
		r.traffic = slices.DeleteFunc(r.traffic, func(t *traffic) bool { return !t.Active() })
	}
	r.traffic = append(r.traffic, moving)
}

// Drain waits until this process's transfers have left the region alone. Their requests report how they ended.
func (r *remoteRegion) Drain(deadline time.Time) error {
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	for _, t := range r.traffic {
		if _, ended := t.native.Wait(ctx); !ended {
			return ops.Errorf(ops.Timeout, "a transfer is still using the region")
		}
		// A released request counts as ended, while its bytes may still be moving.
		if t.Active() && !t.endsWithCase {
			return ops.Errorf(ops.Busy, "the region is in use by a request that was released while it was pending "+
				"(nixl.close its agent first)")
		}
	}
	return nil
}

// region is one or more buffers that an agent has registered.
type region struct {
	key     regionKey
	agent   *agent
	buffers []*ops.Buffer
}

func (*region) Kind() ops.Kind { return regionKind }

func (r *region) Describe() []byte {
	description, _ := json.Marshal(r.key) // Plain data cannot fail.
	return description
}

func (r *region) Release() error {
	delete(r.agent.regions, r.key.ID)
	if err := r.agent.native.Deregister(r.key.Memory, r.key.Chain.Spans); err != nil {
		return failure(ops.Invalid, "deregister the region", err)
	}
	return nil
}

// overlappingRegions gives the regions of this process through which NIXL may reach a region's bytes.
// NIXL looks a range up by its address, so any overlapping region of the same agent may serve.
func overlappingRegions(key regionKey) []ops.Resource {
	owner := agents[key.Agent]
	if owner == nil {
		return nil // The agent is in another process, or has closed.
	}
	var regions []ops.Resource
	for _, r := range owner.regions {
		if r.key.Chain.Overlaps(key.Chain) {
			regions = append(regions, r)
		}
	}
	return regions
}

type registerArgs struct {
	Agent  ops.Ref[*agent]        `arg:"agent" is:"parent,written" help:"The agent that registers it."`
	Buffer []ops.Ref[*ops.Buffer] `arg:"buffer" is:"shared,read,single" help:"The memory, of any kind. The region's offsets run through a list's buffers in order. Each is busy until the region ends."`
}

type registerResult struct {
	Self ops.Ref[*region] `result:"self" help:"The region."`
	Size int64            `result:"size" help:"Its length in bytes."`
}

var registerOp = &ops.Spec[registerArgs, registerResult]{
	Name:  "nixl.register",
	Help:  "Registers a buffer, or several, with an agent as one region, for transfers from and to it.",
	Notes: "A peer learns of the region at its next nixl.connect.",
	Uses:  usesNIXL,
	Check: func(args registerArgs) error { return ops.CheckChain("buffer", args.Buffer) },
	Foresee: func(args registerArgs) ops.Resource {
		if chain, _ := ops.ForeseeChain("buffer", args.Buffer); chain != nil {
			return &region{key: regionKey{Chain: *chain}}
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
	owner := args.Agent.Get()
	buffers := ops.Buffers(args.Buffer)
	chain, err := ops.ChainOf("buffer", args.Buffer)
	if err != nil {
		return registerResult{}, err
	}
	settings := c.Settings()
	isMapping := func(b *ops.Buffer) bool { return b.Backing != nil }
	mirrorsGPU := slices.ContainsFunc(buffers, isMapping) && settings.Flag("gdr") == ops.Emulated && settings.OnGPU
	if mirrorsGPU {
		return registerResult{}, ops.Lackingf(
			"an emulated mapping follows the GPU only during a step, so it cannot be a region")
	}

	memory, err := memoryOf(c, chain.Memory())
	if err != nil {
		return registerResult{}, err
	}
	err = owner.native.Register(memory, chain.Spans)
	if native.LacksCUDA(err) {
		return registerResult{}, ops.Lackingf("NIXL's UCX cannot use GPU memory " +
			"(it needs a build with CUDA support, and the libcudart of its own CUDA version: " +
			"pip install nvidia-cuda-runtime-cu12 beside nixl-cu12, or nvidia-cuda-runtime beside nixl-cu13)")
	}
	if err != nil {
		return registerResult{}, failure(ops.Invalid, "register the buffer", err)
	}

	owner.lastRegion++
	key := regionKey{Agent: owner.native.Name, ID: owner.lastRegion, Memory: memory, Chain: chain}
	registered := &region{key: key, agent: owner, buffers: buffers}
	owner.regions[key.ID] = registered
	self := ops.Hold(c, registered, ops.Lifetime{Within: owner, Uses: ops.AsResources(buffers)})
	return registerResult{Self: self, Size: chain.Size()}, owner.renewStopper(c)
}

// memoryOf describes a kind of memory to NIXL, for which an emulated device's memory is the host's.
func memoryOf(c ops.Call, kind device.Memory) (native.Memory, error) {
	if kind.OnHost() {
		return native.Memory{}, nil
	}
	dev, err := c.Device()
	if err != nil || dev.Emulated() {
		return native.Memory{}, err
	}
	return native.Memory{OnGPU: true, GPU: c.Settings().GPU}, nil
}

type deregisterArgs struct {
	Region ops.Ref[*region] `arg:"region" is:"released" help:"The region."`
	Force  bool             `arg:"force" default:"false" is:"force" trust:"lets transfers reach memory that is not registered" help:"Deregisters the region even if it is busy, and lets peers keep its key, as a buggy program would."`
}

var deregisterOp = &ops.Spec[deregisterArgs, ops.None]{
	Name: "nixl.deregister",
	Help: "Deregisters a region.",
	Notes: "The step first waits for peers' transfers to and from the region, which then becomes stale. After force, " +
		"peers can still use it as remote, and its process is not reused for later cases.",
	Uses: usesNIXL,
	Run: func(c ops.Call, a deregisterArgs) (ops.None, error) {
		if a.Force {
			return ops.None{}, c.ForceRelease(a.Region.Get())
		}
		return ops.None{}, c.Release(a.Region.Get())
	},
}
