package redirect

import (
	"bytes"
	"debug/elf"
	"os"
	"sync"
	"syscall"
)

// markSearch names the search of one state of a file.
type markSearch struct {
	path, mark     string
	size, modified int64
	// inode tells apart the files in memory that have had the same path under /proc.
	inode uint64
}

// marked remembers the outcome of each markSearch, since most programs load the same libraries.
var marked sync.Map

// holdsMark reports whether the constants of a file hold a mark as a whole C string.
func holdsMark(path, mark string) bool {
	file, err := os.Stat(path)
	if err != nil || !file.Mode().IsRegular() {
		return false
	}
	search := markSearch{
		path:     path,
		mark:     mark,
		size:     file.Size(),
		modified: file.ModTime().UnixNano(),
		inode:    file.Sys().(*syscall.Stat_t).Ino,
	}
	found, known := marked.Load(search)
	if !known {
		found = constantsHold(path, []byte(mark+"\x00"))
		marked.Store(search, found)
	}
	return found.(bool)
}

// constantsHold searches the constant data of an ELF file. Stripping leaves that in place.
func constantsHold(path string, text []byte) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false // It is a script.
	}
	defer func() { _ = file.Close() }()
	section := file.Section(".rodata")
	if section == nil || section.ReaderAt == nil {
		return false
	}
	// The pieces overlap, so that none cuts the text in two.
	const step = 256 << 10
	piece := make([]byte, step+len(text))
	for offset := int64(0); ; offset += step {
		n, err := section.ReadAt(piece, offset)
		if bytes.Contains(piece[:n], text) {
			return true
		}
		if err != nil {
			return false
		}
	}
}
