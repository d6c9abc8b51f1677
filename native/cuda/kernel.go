//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"embed"
	"fmt"
	"math"
	"math/bits"
)

//go:embed kernels/*.ptx
var kernelFiles embed.FS

const (
	warpThreads = 32
	// widestVectorBytes is the most that a thread loads or stores in one instruction.
	widestVectorBytes = 16
)

// kernelName names one of our kernels by its source file and function.
type kernelName struct{ file, entry string }

// vectorKernel names the form of a kernel that moves vectors of the given size.
func vectorKernel(file, entry string, vectorBytes int64) kernelName {
	return kernelName{file, fmt.Sprint(entry, "_", vectorBytes)}
}

// widestVector gives the size of the widest vector that divides some addresses and sizes. It takes their bitwise or.
func widestVector(addressBits uint64) int64 {
	switch {
	case addressBits%widestVectorBytes == 0:
		return widestVectorBytes
	case addressBits%4 == 0:
		return 4
	default:
		return 1
	}
}

// loadKernel gives one of our kernels, and loads it on first use.
func (g *gpu) loadKernel(name kernelName) (function, error) {
	if f, ok := g.functions[name]; ok {
		return f, nil
	}
	m, err := g.loadKernelFile(name.file)
	if err != nil {
		return function{}, err
	}
	f, err := m.function(name.entry)
	if err != nil {
		return function{}, err
	}
	g.functions[name] = f
	return f, nil
}

// loadKernelFile gives one of our files of kernels, and loads it on first use.
// The driver compiles a file at a time, and keeps the result on disk for later processes.
func (g *gpu) loadKernelFile(file string) (module, error) {
	if m, ok := g.modules[file]; ok {
		return m, nil
	}
	image, err := kernelFiles.ReadFile("kernels/" + file + ".ptx")
	if err != nil {
		return module{}, err
	}
	m, err := compile(image, fmt.Sprintf("load the %s kernels", file))
	if err != nil {
		return module{}, err
	}
	g.modules[file] = m
	return m, nil
}

// compile loads an image. Its error ends with the compiler's own messages.
func compile(image []byte, doing string) (module, error) {
	m, log, err := loadModule(image)
	err = deviceError(err, doing)
	if err != nil && log != "" {
		err = fmt.Errorf("%w:\n%s", err, log)
	}
	return m, err
}

// queueKernel queues one of our kernels on that many blocks of the usual size.
func queueKernel[P any](g *gpu, name kernelName, blocks int64, parameters P) error {
	f, err := g.loadKernel(name)
	if err != nil {
		return err
	}
	return launch(f, linear(blocks, C.BLOCK_THREADS), g.stream, parameters)
}

// maxBlocks is enough blocks to fill the GPU several times over.
func (g *gpu) maxBlocks() int64 { return 32 * g.multiprocessors }

// blocksFor gives the grid of a kernel that loops if it has more items than threads.
func (g *gpu) blocksFor(items int64) int64 {
	return max(1, min(ceilDiv(items, C.BLOCK_THREADS), g.maxBlocks()))
}

func ceilDiv(n, divisor int64) int64 { return (n + divisor - 1) / divisor }

func ceilLog2(n int64) C.uint32_t { return C.uint32_t(bits.Len64(uint64(n - 1))) }

// ceilPowerOfTwo gives the first power of two that is not below n.
func ceilPowerOfTwo(n int64) int64 { return 1 << ceilLog2(n) }

// divisor prepares a number for a kernel to divide by.
func divisor(n int64) C.Divisor {
	return C.Divisor{inverse: C.uint64_t(math.MaxUint64 / uint64(n)), value: C.uint32_t(n)}
}
