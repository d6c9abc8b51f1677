package c

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"scenariorunner/native/dl"
	"scenariorunner/native/ucx"
	"scenariorunner/ops"
)

var namePart = &ops.Part[string, loadResult]{Name: "c.load/name", Run: func(c ops.Call, name string) (loadResult, error) {
	found, err := findOnMachine(c, name)
	if err != nil {
		return loadResult{}, invalid("name", "the library cannot be loaded: %v", err)
	}
	file, err := os.Open(found)
	if errors.Is(err, fs.ErrNotExist) {
		return loadResult{}, invalid("name",
			"the machine has no library %q (give the whole name, such as libm.so.6; one beside the scenario is a file)", name)
	} else if err != nil {
		return loadResult{}, invalid("name", "the library cannot be loaded: %v", err)
	}
	l := &library{name: name, file: file, ofMachine: true}
	return l.hold(c, "name", found)
}}

// findOnMachine gives the path of the machine's library of a name, or "". No library of a step stands in for it.
func findOnMachine(c ops.Call, name string) (string, error) {
	switch {
	case path.IsAbs(name):
		return name, nil
	case name == "" || strings.ContainsAny(name, " :\x00"):
		return "", nil
	case namedUCX(c) != "" && ucxFile.MatchString(name):
		if _, err := ucx.Version(c.Settings().Flag("ucx")); err != nil {
			return "", err
		}
		return dl.Held(name[:len("libucp")] + ".so.0"), nil
	}
	held := dl.Held(name)
	if held != "" && runtimeLibrary.MatchString(name) {
		return held, nil
	}
	found, err := dl.Search(name)
	return cmp.Or(found[name], held), err
}

// image is a library that has been built from the source of that name.
type image struct {
	Name string
	Data []byte
}

var imagePart = &ops.Part[image, loadResult]{Name: "c.load/image", Run: func(c ops.Call, i image) (loadResult, error) {
	l := &library{name: i.Name}
	return l.holdCopy(c, strings.TrimSuffix(i.Name, path.Ext(i.Name))+".so", bytes.NewReader(i.Data))
}}

// libraryFile is a library that the scenario names, and where the runner's machine has it.
type libraryFile struct {
	File ops.InputFile
	Path string
	Sum  uint32
}

func locate(files ops.Files, file ops.InputFile) (f libraryFile, err error) {
	f.File = file
	if f.Path, err = absolute(files, file.Name); err == nil {
		f.Sum, err = checksum(file.Open())
	}
	return f, err
}

func checksum(content io.Reader) (uint32, error) {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, content)
	return sum.Sum32(), err
}

// sums holds what each path held when this process loaded it. While it stays loaded, the loader would not notice a change.
var sums = map[string]uint32{}

// filePart loads the file where it lies, so that $ORIGIN leads to its neighbours. A machine that does not have it gets a copy.
var filePart = &ops.Part[libraryFile, loadResult]{Name: "c.load/file", Run: func(c ops.Call, f libraryFile) (loadResult, error) {
	l := &library{name: f.File.Name}
	if file, err := os.Open(f.Path); err == nil {
		first, seen := sums[f.Path]
		seen = seen && dl.Held(f.Path) != ""
		if sum, err := checksum(file); err == nil && sum == f.Sum && (!seen || first == sum) {
			sums[f.Path], l.file = sum, file
			return l.hold(c, "file", f.Path)
		}
		_ = file.Close() // It was only read.
	}
	return l.holdCopy(c, f.File.Name, f.File.Open())
}}

// copies counts those that this process has made.
var copies int

// holdCopy loads from a file in memory, which no crash leaves behind. A stack shows the last part of its name.
func (l *library) holdCopy(c ops.Call, name string, content io.Reader) (loadResult, error) {
	copies++
	fd, err := unix.MemfdCreate(fmt.Sprintf("%d/%.56s", copies, path.Base(name)), unix.MFD_CLOEXEC)
	if err != nil {
		return loadResult{}, fmt.Errorf("make a file in memory for %s: %w", name, err)
	}
	l.file = os.NewFile(uintptr(fd), name)
	if _, err := io.CopyBuffer(struct{ io.Writer }{l.file}, content, make([]byte, 256<<10)); err != nil {
		return loadResult{}, errors.Join(err, l.file.Close())
	}
	// A debugger would take /proc/self for its own.
	return l.hold(c, "file", fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd))
}
