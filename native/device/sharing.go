package device

// Export tells another process of the same machine how to map an allocation. It is plain data.
type Export struct {
	// Machine identifies the running kernel of the process that owns the memory.
	Machine string
	Memory  Memory
	// AllocationSize is the size of the whole allocation. The exported span is Size bytes of it, from Offset on.
	AllocationSize, Offset, Size int64

	// File holds the allocation, if that lies in the host's memory.
	File SharedFile
	// Handle is the GPU driver's name for any other allocation.
	Handle []byte
}

// SharedFile is a place in a file that has no name, which a process holds open.
type SharedFile struct {
	// Path opens the file, by way of /proc. Inode shows that it has opened the right file.
	Path  string
	Inode uint64
	// Offset is where the allocation starts. It is a multiple of the page size.
	Offset int64
}

// Within gives the exported span, in the allocation that [Sharer.Import] has mapped.
func (e Export) Within(allocation Span) Span { return allocation.Slice(e.Offset, e.Size) }

// Sharer is the side of a [Device] that lets the processes of one machine reach each other's memory.
type Sharer interface {
	// AllocShared is Alloc for memory that may be exported. It may be slower.
	AllocShared(m Memory, size int64) (Span, error)
	// Export describes a span within an allocation of AllocShared.
	// Only device and pinned memory can be exported, and any other kind is Unsupported.
	Export(s Span) (Export, error)
	// Import maps the whole allocation that another process has exported. Free ends the mapping.
	// Memory of another machine is Unsupported.
	Import(e Export) (Span, error)
}

// CheckExportable refuses, as Unsupported, the kinds of a device's memory that no other process can map.
func (m Memory) CheckExportable() error {
	if m != Global && m != Pinned {
		return Errorf(Unsupported, "no other process can map %s memory (allocate it with memory: device or pinned)", m)
	}
	return nil
}
