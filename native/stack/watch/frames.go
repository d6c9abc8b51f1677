package watch

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"scenariorunner/native/stack"
	"scenariorunner/native/stack/internal/symbols"
	"scenariorunner/native/stack/internal/unwind"
)

// detail says how much of a binary is read to describe an address.
type detail int

const (
	// namesOnly reads the symbols, which is quick.
	namesOnly detail = iota
	// withSource also reads files, lines and inlined calls.
	withSource
)

// frames describes the innermost calls, in at most [stack.MaxFrames] frames.
func (r *reporter) frames(calls []uint64, d detail) []stack.Frame {
	var frames []stack.Frame
	known := map[uint64][]stack.Frame{} // A recursion repeats its addresses.
	for _, address := range calls[:min(len(calls), stack.MaxFrames)] {
		if known[address] == nil {
			known[address] = r.framesAt(address, d)
		}
		frames = append(frames, known[address]...)
	}
	return frames[:min(len(frames), stack.MaxFrames)]
}

// framesAt describes one address, in one frame and a further frame for each inlined call.
func (r *reporter) framesAt(address uint64, d detail) []stack.Frame {
	m := r.space.Module(address)
	binary := r.binary(m)
	offset := address - m.Bias
	var frames []stack.Frame
	if d == withSource {
		frames = binary.Source(offset)
	}
	if frames == nil {
		frames = []stack.Frame{{Function: binary.Function(offset)}}
	}
	for i := range frames {
		frames[i].Library = libraryName(m)
		if frames[i].Line == 0 {
			frames[i].Offset = fmt.Sprintf("%#x", offset)
		}
	}
	return frames
}

func libraryName(m *unwind.Module) string {
	if m.Path == "" {
		return "[anonymous]"
	}
	return filepath.Base(strings.TrimSuffix(m.Path, " (deleted)"))
}

// binary is openBinary, done once for each module.
func (r *reporter) binary(m *unwind.Module) *symbols.Binary {
	binary, known := r.binaries[m]
	if !known {
		binary = r.openBinary(m)
		r.binaries[m] = binary
	}
	return binary
}

// openBinary reads a module's file. It gives nil if there is no such file, or it has been replaced since it was loaded.
func (r *reporter) openBinary(m *unwind.Module) *symbols.Binary {
	path := m.Path
	if path == r.programPath {
		path = "/proc/self/exe"
	} else if strings.HasPrefix(path, "/memfd:") {
		path = r.descriptorOf(path)
	}
	if !filepath.IsAbs(path) {
		return nil // Names such as [vdso] are no files.
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}

	// The first bytes hold the headers and the build's id.
	var stored, loaded [1024]byte
	_, _ = file.ReadAt(stored[:], 0)
	_, _ = r.space.Memory.ReadAt(loaded[:], int64(m.Base))
	if !bytes.Equal(stored[:], loaded[:]) {
		return nil
	}
	parsed, err := elf.NewFile(file)
	if err != nil {
		return nil
	}
	return symbols.New(parsed)
}

// descriptorOf gives a path to a file that the process has open, and that has no name on any disk.
func (r *reporter) descriptorOf(name string) string {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", r.pid))
	for _, path := range paths {
		if target, _ := os.Readlink(path); target == name {
			return path
		}
	}
	return ""
}
