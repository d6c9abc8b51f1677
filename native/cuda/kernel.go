//go:build cuda

package cuda

// #include "kernels/params.h"
import "C"

import (
	"embed"
	"fmt"
)

//go:embed kernels/*.ptx
var images embed.FS

// kernel names one of our kernels by its source file and function.
type kernel struct{ file, entry string }

// function loads a kernel on first use. The driver compiles a file at a time,
// and keeps the result on disk for later processes.
func (g *gpu) function(k kernel) (function, error) {
	if f, ok := g.functions[k]; ok {
		return f, nil
	}
	m, ok := g.modules[k.file]
	if !ok {
		image, err := images.ReadFile("kernels/" + k.file + ".ptx")
		if err != nil {
			return function{}, err
		}
		if m, err = compile(image, fmt.Sprintf("load the %s kernels", k.file)); err != nil {
			return function{}, err
		}
		g.modules[k.file] = m
	}
	f, err := m.function(k.entry)
	if err == nil {
		g.functions[k] = f
	}
	return f, err
}

// compile loads an image. Its error ends with the compiler's own words.
func compile(image []byte, doing string) (module, error) {
	m, log, err := loadModule(image)
	err = failure(err, doing)
	if err != nil && log != "" {
		err = fmt.Errorf("%w:\n%s", err, log)
	}
	return m, err
}

// run queues one of our kernels on that many blocks of the usual size.
func run[P any](g *gpu, k kernel, blocks int64, parameters P) error {
	f, err := g.function(k)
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
