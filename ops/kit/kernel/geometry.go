// Package kernel holds the geometry of a launch and the timing of a kernel, which several families share.
package kernel

import (
	"slices"

	"scenariorunner/native/device"
	"scenariorunner/native/kernelfile"
	"scenariorunner/ops"
)

// Geometry is the arguments that configure a launch.
type Geometry struct {
	Grid        Extent          `arg:"grid" help:"The thread blocks to launch: a number, or [x, y, z]."`
	Block       Extent          `arg:"block" help:"The threads in each block: a number, or [x, y, z]."`
	Shared      ops.Size        `arg:"shared" default:"0" help:"The dynamic shared memory of each thread block."`
	Cluster     ops.Opt[Extent] `arg:"cluster" help:"The thread blocks in each cluster: a number, or [x, y, z]. It must divide grid. Left out, it is the kernel's __cluster_dims__, if any."`
	Cooperative ops.Opt[bool]   `arg:"cooperative" help:"Whether all thread blocks must run at once, as a grid-wide barrier needs. Left out, it is true if the kernel's source or PTX calls grid.sync()."`
}

// SharedKind implements [ops.Shared].
func (Geometry) SharedKind() ops.SharedKind {
	return ops.SharedKind{
		Name: "launch-size",
		Help: "These keys configure the launch of a CUDA kernel.",
	}
}

// Extent is up to three dimensions of a launch.
type Extent struct {
	X    ops.Opt[int64]   `or:"" min:"1" max:"2147483647"`
	Axes ops.Opt[[]int64] `or:"" min:"1" max:"2147483647"`
}

// axes gives all three dimensions. A dimension that is left out is 1.
func (e Extent) axes() [3]int64 {
	axes := [3]int64{e.X.Or(1), 1, 1}
	copy(axes[:], e.Axes.Value)
	return axes
}

// mostClusterBlocks is the size of the largest cluster on any GPU.
const mostClusterBlocks = 16

// Check refuses a geometry that suits no kernel.
// argument names the step's argument that holds the geometry, and is "" if its keys are the step's own.
func (g Geometry) Check(argument string) error {
	for _, e := range []Extent{g.Grid, g.Block, g.Cluster.Value} {
		dimensions := len(e.Axes.Value)
		if e.Axes.Set && (dimensions < 1 || dimensions > 3) {
			return ops.Mistakef(argument, "grid, block and cluster have one to three dimensions, not %d", dimensions)
		}
	}
	if !g.Cluster.Set {
		return nil
	}
	at := within(argument, "cluster")
	cluster := g.Cluster.Value.axes()
	if slices.Max(cluster[:]) > mostClusterBlocks || cluster[0]*cluster[1]*cluster[2] > mostClusterBlocks {
		return ops.Mistakef(at, "cluster %v is too large: no GPU has more than %d thread blocks in a cluster",
			cluster, mostClusterBlocks)
	}
	if !divides(cluster, g.Grid.axes()) {
		return ops.Mistakef(at, "grid %v is not a multiple of cluster %v (grid counts thread blocks, not clusters)",
			g.Grid.axes(), cluster)
	}
	return nil
}

// within gives the path of a key inside an argument. If argument is "", the key is an argument itself.
func within(argument, key string) string {
	if argument == "" {
		return key
	}
	return argument + "." + key
}

func divides(cluster, grid [3]int64) bool {
	for i := range cluster {
		if cluster[i] < 1 || grid[i]%cluster[i] != 0 {
			return false
		}
	}
	return true
}

// Launch gives a launch of a kernel, with no arguments yet. It fails if the kernel needs another cluster.
func (g Geometry) Launch(k kernelfile.Kernel) (device.Launch, error) {
	launch := device.Launch{
		Entry:       k.Symbol,
		Grid:        g.Grid.axes(),
		Block:       g.Block.axes(),
		Shared:      int64(g.Shared),
		Cluster:     k.Cluster,
		Cooperative: g.Cooperative.Or(k.GridSync),
	}
	if g.Cluster.Set {
		launch.Cluster = g.Cluster.Value.axes()
	}

	isFixed := k.Cluster != [3]int64{}
	switch {
	case isFixed && launch.Cluster != k.Cluster:
		return launch, ops.Errorf(ops.Invalid,
			"the kernel is built for clusters of %v, and cluster is %v (leave it out)", k.Cluster, launch.Cluster)
	case isFixed && !divides(k.Cluster, launch.Grid):
		return launch, ops.Errorf(ops.Invalid,
			"the kernel is built for clusters of %v, and grid %v is not a multiple of that", k.Cluster, launch.Grid)
	case k.ExplicitCluster && !launch.HasCluster():
		return launch, ops.Errorf(ops.Invalid, "the kernel is built for clusters of any size, so it needs cluster")
	}
	return launch, nil
}
