package device

import "time"

// Loader is a [Device] that runs the user's own kernels. Only a real GPU is a Loader.
type Loader interface {
	// Capability is the GPU's compute capability, as 90 for 9.0.
	Capability() int
	// Load takes PTX text or a cubin. An image for another GPU is Unsupported,
	// and any other that does not load is Invalid.
	Load(image []byte) (Module, error)
	// EncodeTensorMap gives the [TensorMapBytes] bytes of a CUtensorMap. On a GPU without TMA it is Unsupported.
	EncodeTensorMap(m TensorMap) ([]byte, error)
}

// Module is a file of kernels on a GPU.
type Module interface {
	// Launch runs a kernel once and gives its time, as [Compactor.Compact] does.
	Launch(l Launch, start Start) (time.Duration, error)
	// Unload removes the module from the GPU.
	Unload() error
}

// Launch is one run of a kernel.
type Launch struct {
	// Entry is the kernel's symbol.
	Entry string
	// Grid and Block are x, y and z, each at least 1.
	Grid, Block [3]int64
	// Shared is the dynamic shared memory of a thread block, in bytes.
	Shared int64
	// Cluster is the thread blocks of a cluster in x, y and z, or zeros for a launch without clusters.
	Cluster [3]int64
	// Cooperative has all thread blocks run at once.
	Cooperative bool
	// Arguments holds the bytes of each parameter. The caller vouches for their number and sizes.
	Arguments [][]byte
}

// HasCluster reports whether the thread blocks are grouped in clusters.
func (l Launch) HasCluster() bool { return l.Cluster != [3]int64{} }

// Sanitized is a [Device] that can show whether a sanitizer watches it.
type Sanitized interface {
	// RunCanary runs a kernel with a harmless bug that this tool of compute-sanitizer reports.
	RunCanary(tool string) error
}
