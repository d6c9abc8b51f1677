//go:build cuda

package cuda

/*
#cgo LDFLAGS: -lcuda
#include <stdlib.h>
#include <cuda.h>

// These came after CUDA 12.0, whose headers and drivers must serve.
enum { FABRIC_HANDLE = 8, FABRIC_SUPPORTED = 128 };
CUresult cuFuncGetParamInfo(CUfunction, size_t, size_t *, size_t *) __attribute__((weak));

static int knows_parameters(void) { return cuFuncGetParamInfo != NULL; }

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
	void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
	return cuLaunchKernel(f, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared, stream, NULL, extra);
}

typedef struct {
	unsigned type, managed, legacy, rdma;
	CUmemoryPool pool;
} Pointer;

static CUresult describe(CUdeviceptr address, Pointer *p) {
	CUpointer_attribute names[] = {
		CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
		CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
	};
	void *values[] = {&p->type, &p->managed, &p->legacy, &p->rdma, &p->pool};
	return cuPointerGetAttributes(5, names, values, address);
}

static int is_mapped(CUdeviceptr address) {
	CUmemGenericAllocationHandle handle;
	return cuMemRetainAllocationHandle(&handle, (void *)address) == CUDA_SUCCESS && cuMemRelease(handle) == CUDA_SUCCESS;
}

static CUresult free_pinned(CUdeviceptr address) { return cuMemFreeHost((void *)address); }
*/
import "C"

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

// This file holds the driver's calls that gorgonia.org/cu lacks.

func allocPinned(size int64) (cu.DevicePtr, error) {
	var p unsafe.Pointer
	err := check(C.cuMemHostAlloc(&p, C.size_t(size), C.CU_MEMHOSTALLOC_PORTABLE|C.CU_MEMHOSTALLOC_DEVICEMAP))
	return cu.DevicePtr(uintptr(p)), err
}

func freePinned(p cu.DevicePtr) error { return check(C.free_pinned(C.CUdeviceptr(p))) }

func allocAsync(size int64, stream cu.Stream) (cu.DevicePtr, error) {
	var p C.CUdeviceptr
	err := check(C.cuMemAllocAsync(&p, C.size_t(size), C.CUstream(unsafe.Pointer(stream.C()))))
	return cu.DevicePtr(p), err
}

func freeAsync(p cu.DevicePtr, stream cu.Stream) error {
	return check(C.cuMemFreeAsync(C.CUdeviceptr(p), C.CUstream(unsafe.Pointer(stream.C()))))
}

// allocVMM maps size bytes, rounded up to the device's granule, and gives the rounded size too.
func allocVMM(d cu.Device, size int64) (cu.DevicePtr, int64, error) {
	supports := func(attribute cu.DeviceAttribute) bool {
		value, err := d.Attribute(attribute)
		return err == nil && value != 0
	}
	var access C.CUmemAccessDesc
	access.location._type = C.CU_MEM_LOCATION_TYPE_DEVICE
	// The id is a field or a union's member, by the header's version.
	(*[2]C.int)(unsafe.Pointer(&access.location))[1] = C.int(d)
	access.flags = C.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
	properties := C.CUmemAllocationProp{_type: C.CU_MEM_ALLOCATION_TYPE_PINNED, location: access.location}
	if supports(C.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED) {
		properties.allocFlags.gpuDirectRDMACapable = 1
	}
	var granule C.size_t
	if err := check(C.cuMemGetAllocationGranularity(&granule, &properties, C.CU_MEM_ALLOC_GRANULARITY_MINIMUM)); err != nil {
		return 0, 0, err
	}
	rounded := (C.size_t(size) + granule - 1) / granule * granule

	// UCX shares VMM memory between processes only by a fabric handle, which
	// the driver grants only to a user with an IMEX channel.
	var handle C.CUmemGenericAllocationHandle
	shareable := properties
	shareable.requestedHandleTypes = C.FABRIC_HANDLE
	channels, _ := filepath.Glob("/dev/nvidia-caps-imex-channels/channel*") // The pattern is well formed.
	if len(channels) == 0 || !supports(C.FABRIC_SUPPORTED) || C.cuMemCreate(&handle, rounded, &shareable, 0) != C.CUDA_SUCCESS {
		if err := check(C.cuMemCreate(&handle, rounded, &properties, 0)); err != nil {
			return 0, 0, err
		}
	}
	defer C.cuMemRelease(handle) // A mapping keeps its memory alive.

	var p C.CUdeviceptr
	if err := check(C.cuMemAddressReserve(&p, rounded, 0, 0, 0)); err != nil {
		return 0, 0, err
	}
	if err := check(C.cuMemMap(p, rounded, 0, handle, 0)); err != nil {
		return 0, 0, errors.Join(err, check(C.cuMemAddressFree(p, rounded)))
	}
	if err := check(C.cuMemSetAccess(p, rounded, &access, 1)); err != nil {
		return 0, 0, errors.Join(err, freeVMM(cu.DevicePtr(p), int64(rounded)))
	}
	return cu.DevicePtr(p), int64(rounded), nil
}

func freeVMM(p cu.DevicePtr, rounded int64) error {
	if err := check(C.cuMemUnmap(C.CUdeviceptr(p), C.size_t(rounded))); err != nil {
		return err
	}
	return check(C.cuMemAddressFree(C.CUdeviceptr(p), C.size_t(rounded)))
}

// describe gives the memory at an address, and whether other devices can be given direct access to it.
func describe(address uint64) (m device.Memory, rdma bool, err error) {
	var p C.Pointer
	err = check(C.describe(C.CUdeviceptr(address), &p))
	switch {
	case p.managed != 0:
		m = device.Managed
	case p._type == 0:
		m = device.Host
	case p._type == C.CU_MEMORYTYPE_HOST:
		m = device.Pinned
	case p.pool != nil:
		m = device.Async
	case p.legacy == 0 && C.is_mapped(C.CUdeviceptr(address)) != 0:
		m = device.VMM
	default:
		m = device.Global
	}
	return m, p.rdma != 0, err
}

// syncMemops makes the driver finish its copies to an allocation before it reports them done.
func syncMemops(address uint64) error {
	on := C.uint(1)
	return check(C.cuPointerSetAttribute(unsafe.Pointer(&on), C.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, C.CUdeviceptr(address)))
}

type module struct{ handle C.CUmodule }

// loadModule takes PTX or a cubin. With an error, it gives what the compiler said.
func loadModule(image []byte) (m module, log string, err error) {
	terminated := append(bytes.Clone(image), 0)
	buffer := make([]C.char, 4096)
	err = check(C.load_module(&m.handle, unsafe.Pointer(&terminated[0]), &buffer[0], C.size_t(len(buffer)-1)))
	return m, strings.TrimSpace(C.GoString(&buffer[0])), err
}

func (m module) unload() error { return check(C.cuModuleUnload(m.handle)) }

type function struct{ handle C.CUfunction }

func (m module) function(name string) (f function, err error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	err = check(C.cuModuleGetFunction(&f.handle, m.handle, text))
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

func (f function) allowShared(size int32) error {
	return check(C.cuFuncSetAttribute(f.handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(size)))
}

// geometry is the size of a launch.
type geometry struct {
	grid, block [3]uint32
	shared      uint32
}

func linear(blocks, threads int64) geometry {
	return geometry{grid: [3]uint32{uint32(blocks), 1, 1}, block: [3]uint32{uint32(threads), 1, 1}}
}

// launch queues a kernel. The parameters lie in P as the kernel expects them, and hold no Go pointer.
func launch[P any](f function, size geometry, stream cu.Stream, parameters P) error {
	return check(C.launch(f.handle, (*C.uint)(&size.grid[0]), (*C.uint)(&size.block[0]), C.uint(size.shared),
		unsafe.Pointer(stream.C()), unsafe.Pointer(&parameters), C.size_t(unsafe.Sizeof(parameters))))
}
