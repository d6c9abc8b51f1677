//go:build cuda

package cuda

/*
#include <cuda.h>

// These constants came after CUDA 12.0, whose headers must serve.
enum { FABRIC_HANDLE = 8, FABRIC_SUPPORTED = 128 };

typedef struct {
	unsigned type, managed, legacy_ipc, rdma;
	CUmemoryPool pool;
} PointerAttributes;

static CUresult get_attributes(CUdeviceptr address, PointerAttributes *p) {
	CUpointer_attribute names[] = {
		CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
		CU_POINTER_ATTRIBUTE_IS_MANAGED,
		CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
		CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
		CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
	};
	void *values[] = {&p->type, &p->managed, &p->legacy_ipc, &p->rdma, &p->pool};
	return cuPointerGetAttributes(5, names, values, address);
}

// Only VMM memory has an allocation handle.
static int is_vmm(CUdeviceptr address) {
	CUmemGenericAllocationHandle handle;
	if (cuMemRetainAllocationHandle(&handle, (void *)address) != CUDA_SUCCESS)
		return 0;
	return cuMemRelease(handle) == CUDA_SUCCESS;
}

static CUresult free_pinned(CUdeviceptr address) { return cuMemFreeHost((void *)address); }
*/
import "C"

import (
	"errors"
	"path/filepath"
	"unsafe"

	"gorgonia.org/cu"

	"scenariorunner/native/device"
)

// This file holds the driver's calls for memory that gorgonia.org/cu lacks.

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
	properties := vmmProperties(d)
	var granule C.size_t
	err := check(C.cuMemGetAllocationGranularity(&granule, &properties, C.CU_MEM_ALLOC_GRANULARITY_MINIMUM))
	if err != nil {
		return 0, 0, err
	}
	rounded := (C.size_t(size) + granule - 1) / granule * granule

	handle, err := createVMM(d, rounded, properties)
	if err != nil {
		return 0, 0, err
	}
	defer C.cuMemRelease(handle) // A mapping keeps its memory alive.

	p, err := mapVMM(handle, rounded, properties.location)
	if err != nil {
		return 0, 0, err
	}
	return p, int64(rounded), nil
}

// vmmProperties describes memory on a device, which other devices can reach if the GPU allows that.
func vmmProperties(d cu.Device) C.CUmemAllocationProp {
	properties := C.CUmemAllocationProp{_type: C.CU_MEM_ALLOCATION_TYPE_PINNED}
	properties.location._type = C.CU_MEM_LOCATION_TYPE_DEVICE
	// The location's second int is the device's id: a field or a union's member, by the header's version.
	(*[2]C.int)(unsafe.Pointer(&properties.location))[1] = C.int(d)
	if supports(d, C.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED) {
		properties.allocFlags.gpuDirectRDMACapable = 1
	}
	return properties
}

func supports(d cu.Device, attribute cu.DeviceAttribute) bool {
	value, err := d.Attribute(attribute)
	return err == nil && value != 0
}

// createVMM allocates physical memory, with a fabric handle if it can have one. UCX shares VMM memory
// between processes only by such a handle, which the driver grants only to a user with an IMEX channel.
func createVMM(d cu.Device, size C.size_t, properties C.CUmemAllocationProp) (C.CUmemGenericAllocationHandle, error) {
	var handle C.CUmemGenericAllocationHandle
	channels, _ := filepath.Glob("/dev/nvidia-caps-imex-channels/channel*") // The pattern is well formed.
	if len(channels) > 0 && supports(d, C.FABRIC_SUPPORTED) {
		shareable := properties
		shareable.requestedHandleTypes = C.FABRIC_HANDLE
		if C.cuMemCreate(&handle, size, &shareable, 0) == C.CUDA_SUCCESS {
			return handle, nil
		}
	}
	err := check(C.cuMemCreate(&handle, size, &properties, 0))
	return handle, err
}

// mapVMM gives physical memory an address, at which the device may read and write it.
func mapVMM(handle C.CUmemGenericAllocationHandle, size C.size_t, location C.CUmemLocation) (cu.DevicePtr, error) {
	var p C.CUdeviceptr
	if err := check(C.cuMemAddressReserve(&p, size, 0, 0, 0)); err != nil {
		return 0, err
	}
	if err := check(C.cuMemMap(p, size, 0, handle, 0)); err != nil {
		return 0, errors.Join(err, check(C.cuMemAddressFree(p, size)))
	}
	access := C.CUmemAccessDesc{location: location, flags: C.CU_MEM_ACCESS_FLAGS_PROT_READWRITE}
	if err := check(C.cuMemSetAccess(p, size, &access, 1)); err != nil {
		return 0, errors.Join(err, freeVMM(cu.DevicePtr(p), int64(size)))
	}
	return cu.DevicePtr(p), nil
}

func freeVMM(p cu.DevicePtr, rounded int64) error {
	if err := check(C.cuMemUnmap(C.CUdeviceptr(p), C.size_t(rounded))); err != nil {
		return err
	}
	return check(C.cuMemAddressFree(C.CUdeviceptr(p), C.size_t(rounded)))
}

// describeAddress gives the memory at an address, and whether other devices can be given direct access to it.
func describeAddress(address uint64) (m device.Memory, rdma bool, err error) {
	var attributes C.PointerAttributes
	err = check(C.get_attributes(C.CUdeviceptr(address), &attributes))
	switch {
	case attributes.managed != 0:
		m = device.Managed
	case attributes._type == 0:
		m = device.Host
	case attributes._type == C.CU_MEMORYTYPE_HOST:
		m = device.Pinned
	case attributes.pool != nil:
		m = device.Async
	case attributes.legacy_ipc == 0 && C.is_vmm(C.CUdeviceptr(address)) != 0:
		m = device.VMM
	default:
		m = device.Global
	}
	return m, attributes.rdma != 0, err
}

// syncMemops makes the driver finish its copies to an allocation before it reports them done.
func syncMemops(address uint64) error {
	const attribute = C.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS
	on := C.uint(1)
	return check(C.cuPointerSetAttribute(unsafe.Pointer(&on), attribute, C.CUdeviceptr(address)))
}
