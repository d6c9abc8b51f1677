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

// A cluster of zeros is none.
static CUresult launch_with(CUfunction f, const unsigned *grid, const unsigned *block, unsigned shared,
		const unsigned *cluster, int cooperative, void *stream, char *bytes, const size_t *offsets, size_t count) {
	void *arguments[count + 1]; // C allows no array of length 0.
	for (size_t i = 0; i < count; i++)
		arguments[i] = bytes + offsets[i];

	CUlaunchAttribute attributes[2];
	CUlaunchConfig config = {grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, stream, attributes, 0};
	if (cluster[0] != 0)
		attributes[config.numAttrs++] = (CUlaunchAttribute){
			.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
			.value.clusterDim = {cluster[0], cluster[1], cluster[2]},
		};
	if (cooperative)
		attributes[config.numAttrs++] = (CUlaunchAttribute){
			.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
			.value.cooperative = 1,
		};
	return cuLaunchKernelEx(&config, f, arguments, NULL);
}
*/
import "C"

import (
	"bytes"
	"strings"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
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

// allowLargeClusters lets a launch have clusters of more than the 8 thread blocks that every GPU with clusters allows.
func (f function) allowLargeClusters() error {
	return check(C.cuFuncSetAttribute(f.handle, C.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1))
}

// blocksPerMultiprocessor gives how many thread blocks of a launch one multiprocessor runs at once.
func (f function) blocksPerMultiprocessor(size geometry) (int64, error) {
	var blocks C.int
	threads := C.int(size.block[0] * size.block[1] * size.block[2])
	err := check(C.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, f.handle, threads, C.size_t(size.shared)))
	return int64(blocks), err
}

// needCooperativeLaunch refuses a cooperative launch where the driver has none.
func (g *gpu) needCooperativeLaunch() error {
	var has C.int
	err := check(C.cuDeviceGetAttribute(&has, C.CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, C.CUdevice(g.device)))
	if err == nil && has == 0 {
		return device.Errorf(device.Unsupported, "this GPU and its driver have no cooperative launch")
	}
	return err
}

// geometry is the size of a launch.
type geometry struct {
	grid, block [3]uint32
	shared      uint32
	// Only launchWith reads cluster and cooperative.
	cluster     [3]uint32
	cooperative bool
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
	cluster := (*C.uint)(&size.cluster[0])
	var cooperative C.int
	if size.cooperative {
		cooperative = 1
	}
	return check(C.launch_with(f.handle, grid, block, C.uint(size.shared), cluster, cooperative,
		unsafe.Pointer(stream.C()), data, unsafe.SliceData(arguments.offsets), C.size_t(len(arguments.offsets))))
}
