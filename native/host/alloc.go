package host

/*
#include <stdlib.h>
#include <sys/mman.h>

// Memory comes and goes through libc, where UCX's hooks see it.
static void *host_map(size_t size) {
  void *p = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return p == MAP_FAILED ? NULL : p;
}

static void *host_malloc(size_t size, size_t align) {
  void *p;
  return posix_memalign(&p, align, size) == 0 ? p : NULL;
}
*/
import "C"

import (
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"scenariorunner/native/device"
)

// Alignment divides every address that [Alloc] gives.
const Alignment = 256

const (
	// From mapFrom bytes on, memory is mapped afresh, so that malloc cannot keep it after Free.
	mapFrom = 128 << 10
	// Commit skips spans under commitFrom bytes, whose pages fault in as quickly as they are written.
	commitFrom = 4 << 20
)

// Alloc gives exactly size bytes, whose pages cost nothing until they are
// touched. It refuses more than the machine and the process's cgroup can give
// now. A size of 0 has the address 0.
func Alloc(size int64) (device.Span, error) {
	if size < 0 {
		return device.Span{}, device.Errorf(device.Invalid, "allocation of %d bytes", size)
	}
	if size == 0 {
		return device.Span{Memory: device.Host}, nil
	}
	if err := admit(size, size); err != nil {
		return device.Span{}, err
	}
	var memory unsafe.Pointer
	if size >= mapFrom {
		memory = C.host_map(C.size_t(size))
	} else {
		memory = C.host_malloc(C.size_t(size), Alignment)
	}
	if memory == nil {
		return device.Span{}, device.Errorf(device.NoMemory,
			"the system refused %d bytes of host memory (see ulimit -v)", size)
	}
	return device.Span{Address: uint64(uintptr(memory)), Size: size, Memory: device.Host}, nil
}

// Free gives back a span as [Alloc], [AllocShared] or [Import] returned it.
func Free(s device.Span) {
	if shared.free(s) {
		return
	}
	if s.Size >= mapFrom {
		C.munmap(pointer(s), C.size_t(s.Size))
	} else {
		C.free(pointer(s))
	}
}

// Commit backs a large span with real pages, and keeps its contents. It measures
// the free memory as it goes, so that processes which together want too much get
// an error and not the OOM killer. [Fill] and [Copy] call it.
func Commit(s device.Span) error {
	if s.Size < commitFrom {
		return nil
	}
	absent := absentSlices(s)
	var wanted int64
	for _, slice := range absent {
		wanted += slice.Size
	}
	for _, slice := range absent {
		if err := admit(slice.Size, wanted); err != nil {
			return err
		}
		// Where a kernel lacks either advice, the pages fault in when they are written.
		_ = unix.Madvise(Bytes(slice), unix.MADV_HUGEPAGE)
		_ = unix.Madvise(Bytes(slice), unix.MADV_POPULATE_WRITE)
		wanted -= slice.Size
	}
	return nil
}

// absentSlices cuts the whole pages of a span into slices of at most checkEvery bytes,
// and gives the slices that are not fully resident.
func absentSlices(s device.Span) []device.Span {
	pageSize := int64(os.Getpagesize())
	toFirstPage := -int64(s.Address) & (pageSize - 1)
	pages := s.Slice(toFirstPage, (s.Size-toFirstPage)/pageSize*pageSize)

	var absent []device.Span
	for offset := int64(0); offset < pages.Size; {
		// Slices end on multiples of checkEvery, so that none splits a huge page.
		toBoundary := checkEvery - (int64(pages.Address)+offset)%checkEvery
		slice := pages.Slice(offset, min(pages.Size-offset, toBoundary))
		if !isResident(slice, pageSize) {
			absent = append(absent, slice)
		}
		offset += slice.Size
	}
	return absent
}

// isResident reports whether every page of a slice is in memory.
func isResident(slice device.Span, pageSize int64) bool {
	const smallestPage = 4096
	var states [checkEvery / smallestPage]C.uchar
	if C.mincore(pointer(slice), C.size_t(slice.Size), &states[0]) != 0 {
		return false
	}
	isAbsent := func(state C.uchar) bool { return state&1 == 0 }
	return !slices.ContainsFunc(states[:slice.Size/pageSize], isAbsent)
}
