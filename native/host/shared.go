package host

/*
#include <sys/mman.h>

static void *host_map_file(int fd, size_t size, off_t offset) {
  void *p = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
  return p == MAP_FAILED ? NULL : p;
}
*/
import "C"

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"scenariorunner/native/device"
)

// shared holds the memory that this process shares with others.
var shared = sharedMemory{mappings: map[uint64]mapping{}}

// sharedMemory keeps all of a process's shared allocations in one sparse file, so that they take one descriptor.
// No offset is used twice, so a process that writes through a mapping for too long damages no later allocation.
type sharedMemory struct {
	mu sync.Mutex
	// file is open while ownCount, the number of this process's own allocations, is above 0.
	file     *os.File
	inode    uint64
	fileSize int64
	ownCount int
	// mappings holds the process's own allocations and its imports, by address.
	mappings map[uint64]mapping
}

type mapping struct {
	size int64
	// own says that the memory is this process's, and lies at offset in its file.
	own    bool
	offset int64
}

// AllocShared is [Alloc] for memory that another process can map. Reading a page makes it cost memory too.
func AllocShared(size int64) (device.Span, error) {
	if size <= 0 {
		return Alloc(size)
	}
	if err := admit(size, size); err != nil {
		return device.Span{}, err
	}
	shared.mu.Lock()
	defer shared.mu.Unlock()
	defer shared.closeIfUnused()

	offset, err := shared.grow(size)
	if err != nil {
		return device.Span{}, device.Errorf(device.NoMemory,
			"the system refused %d bytes of shared memory: %v", size, err)
	}
	s, err := shared.mapFile(shared.file, mapping{size: size, own: true, offset: offset})
	if err != nil {
		return device.Span{}, err
	}
	shared.ownCount++
	return s, nil
}

// grow adds whole pages for size bytes to the file, and gives their offset.
func (m *sharedMemory) grow(size int64) (int64, error) {
	if m.file == nil {
		if err := m.create(); err != nil {
			return 0, err
		}
	}
	offset := m.fileSize
	if err := m.file.Truncate(offset + wholePages(size)); err != nil {
		return 0, err
	}
	m.fileSize += wholePages(size)
	return offset, nil
}

func (m *sharedMemory) create() error {
	const name = "runner-buffers"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	m.file = os.NewFile(uintptr(fd), name)
	m.fileSize = 0
	m.inode, err = inodeOf(m.file)
	return err
}

func (m *sharedMemory) closeIfUnused() {
	if m.ownCount == 0 && m.file != nil {
		_ = m.file.Close() // The file holds nothing.
		m.file = nil
	}
}

func (m *sharedMemory) mapFile(file *os.File, part mapping) (device.Span, error) {
	memory, err := C.host_map_file(C.int(file.Fd()), C.size_t(part.size), C.off_t(part.offset))
	if memory == nil {
		return device.Span{}, device.Errorf(device.NoMemory, "the system refused to map %d bytes: %v", part.size, err)
	}
	s := device.Span{Address: uint64(uintptr(memory)), Size: part.size, Memory: device.Host}
	m.mappings[s.Address] = part
	return s, nil
}

// free ends a mapping, and reports whether the span was one.
func (m *sharedMemory) free(s device.Span) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	part, isShared := m.mappings[s.Address]
	if !isShared {
		return false
	}
	delete(m.mappings, s.Address)
	C.munmap(pointer(s), C.size_t(s.Size))
	if part.own {
		// If the pages cannot be given back now, they go with the file.
		const giveBack = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
		_ = unix.Fallocate(int(m.file.Fd()), giveBack, part.offset, wholePages(part.size))
		m.ownCount--
		m.closeIfUnused()
	}
	return true
}

// Export describes a span that lies within an allocation of [AllocShared].
func Export(s device.Span) (device.Export, error) {
	machine, err := Machine()
	if err != nil {
		return device.Export{}, err
	}
	shared.mu.Lock()
	defer shared.mu.Unlock()
	for address, part := range shared.mappings {
		offset := int64(s.Address - address)
		if !part.own || offset < 0 || offset+s.Size > part.size {
			continue
		}
		path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), shared.file.Fd())
		return device.Export{
			Machine:        machine,
			Memory:         s.Memory,
			AllocationSize: part.size,
			Offset:         offset,
			Size:           s.Size,
			File:           device.SharedFile{Path: path, Inode: shared.inode, Offset: part.offset},
		}, nil
	}
	return device.Export{}, device.Errorf(device.Unsupported, "the memory was not allocated for other processes to map")
}

// Import maps the whole allocation that [Export] has described. [Free] ends the mapping.
func Import(e device.Export) (device.Span, error) {
	if err := CheckMachine(e); err != nil {
		return device.Span{}, err
	}
	file, err := openShared(e.File)
	if err != nil {
		return device.Span{}, device.Errorf(device.Unsupported,
			"the other process's memory cannot be mapped, as when it lies in another container: %v", err)
	}
	defer func() { _ = file.Close() }()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return shared.mapFile(file, mapping{size: e.AllocationSize, offset: e.File.Offset})
}

// openShared opens another process's file. In another namespace of process ids, the path leads elsewhere.
func openShared(f device.SharedFile) (*os.File, error) {
	var stat unix.Stat_t
	if err := unix.Stat(f.Path, &stat); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	if stat.Ino != f.Inode {
		return nil, fmt.Errorf("%s is another file", f.Path)
	}
	return os.OpenFile(f.Path, os.O_RDWR, 0)
}

// Machine gives a text that is the same for all processes under one running kernel, and for no others.
var Machine = sync.OnceValues(func() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err
})

// CheckMachine refuses, as Unsupported, memory that lies on another machine.
func CheckMachine(e device.Export) error {
	machine, err := Machine()
	if err != nil {
		return err
	}
	if e.Machine != machine {
		return device.Errorf(device.Unsupported,
			"the other process is on another machine, so its memory cannot be mapped")
	}
	return nil
}

func inodeOf(file *os.File) (uint64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	return stat.Ino, err
}

func wholePages(size int64) int64 {
	pageSize := int64(os.Getpagesize())
	return (size + pageSize - 1) / pageSize * pageSize
}
