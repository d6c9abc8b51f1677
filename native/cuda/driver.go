//go:build cuda

package cuda

/*
#cgo LDFLAGS: -lcuda
#include <stdlib.h>
#include <cuda.h>

// This function came after CUDA 12.0, whose headers and drivers must serve.
CUresult cuFuncGetParamInfo(CUfunction, size_t, size_t *, size_t *) __attribute__((weak));

static int knows_parameters(void) { return cuFuncGetParamInfo != NULL; }

// Gives 0 past the last parameter.
static size_t parameter_size(CUfunction f, size_t index) {
	size_t offset, size;
	return cuFuncGetParamInfo(f, index, &offset, &size) == CUDA_SUCCESS ? size : 0;
}

static CUresult load_module(CUmodule *module, const void *image, char *log, size_t log_size) {
	CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
	void *values[] = {log, (void *)log_size};
	return cuModuleLoadDataEx(module, image, 2, options, values);
}

static CUresult launch(CUfunction f, const unsigned *grid, const unsigned *block, unsigned shared,
		void *stream, void *parameters, size_t size) {
	void *extra[] = {
		CU_LAUNCH_PARAM_BUFFER_POINTER, parameters,
		CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
		CU_LAUNCH_PARAM_END,
	};
	return cuLaunchKernel(f, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, stream, NULL, extra);
}

static CUresult launch_with(CUfunction f, const unsigned *grid, const unsigned *block, unsigned shared,
		void *stream, char *bytes, const size_t *offsets, size_t count) {
	void *arguments[count + 1]; // C allows no array of length 0.
	for (size_t i = 0; i < count; i++)
		arguments[i] = bytes + offsets[i];
	return cuLaunchKernel(f, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, stream, arguments, NULL);
}
*/
import "C"

import (
	"bytes"
	"strings"
	"unsafe"

	"gorgonia.org/cu"
)

// This file holds the driver's calls for modules and launches that gorgonia.org/cu lacks.

// module is a loaded file of kernels.
type module struct{ handle C.CUmodule }

// loadModule takes PTX or a cubin. With an error, log holds the compiler's messages.
func loadModule(image []byte) (m module, log string, err error) {
	terminated := append(bytes.Clone(image), 0)
	buffer := make([]C.char, 4096)
	err = check(C.load_module(&m.handle, unsafe.Pointer(&terminated[0]), &buffer[0], C.size_t(len(buffer)-1)))
	return m, strings.TrimSpace(C.GoString(&buffer[0])), err
}

func (m module) unload() error { return check(C.cuModuleUnload(m.handle)) }

// function is a kernel in a loaded module.
type function struct{ handle C.CUfunction }

func (m module) function(name string) (function, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	var f function
	err := check(C.cuModuleGetFunction(&f.handle, m.handle, text))
	return f, err
}

// parameterSizes gives nothing, and false, on a driver too old to tell.
func (f function) parameterSizes() (sizes []int64, known bool) {
	if C.knows_parameters() == 0 {
		return nil, false
	}
	for {
		size := C.parameter_size(f.handle, C.size_t(len(sizes)))
		if size == 0 {
			return sizes, true
		}
		sizes = append(sizes, int64(size))
	}
}

// allowShared lets a launch ask for size bytes of dynamic shared memory.
func (f function) allowShared(size int32) error {
	return check(C.cuFuncSetAttribute(f.handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(size)))
}

// geometry is the size of a launch.
type geometry struct {
	grid, block [3]uint32
	shared      uint32
}

// linear gives the geometry of a launch in one dimension.
func linear(blocks, threads int64) geometry {
	return geometry{grid: [3]uint32{uint32(blocks), 1, 1}, block: [3]uint32{uint32(threads), 1, 1}}
}

// launch queues a kernel. The parameters lie in P as the kernel expects them, and hold no Go pointer.
func launch[P any](f function, size geometry, stream cu.Stream, parameters P) error {
	grid := (*C.uint)(&size.grid[0])
	block := (*C.uint)(&size.block[0])
	return check(C.launch(f.handle, grid, block, C.uint(size.shared), unsafe.Pointer(stream.C()),
		unsafe.Pointer(&parameters), C.size_t(unsafe.Sizeof(parameters))))
}

// argumentList holds a kernel's arguments end to end, and the offset at which each starts.
type argumentList struct {
	bytes   []byte
	offsets []C.size_t
}

func newArgumentList(arguments [][]byte) argumentList {
	var list argumentList
	for _, argument := range arguments {
		list.offsets = append(list.offsets, C.size_t(len(list.bytes)))
		list.bytes = append(list.bytes, argument...)
	}
	return list
}

// launchWith queues a kernel whose parameters we cannot lay out. The driver places each
// argument itself, since only it knows where a kernel wants an argument of wide alignment.
func launchWith(f function, size geometry, stream cu.Stream, arguments argumentList) error {
	grid := (*C.uint)(&size.grid[0])
	block := (*C.uint)(&size.block[0])
	data := (*C.char)(unsafe.Pointer(unsafe.SliceData(arguments.bytes)))
	return check(C.launch_with(f.handle, grid, block, C.uint(size.shared), unsafe.Pointer(stream.C()),
		data, unsafe.SliceData(arguments.offsets), C.size_t(len(arguments.offsets))))
}
