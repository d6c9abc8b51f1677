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
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/install"
)

// These parts load a library in the step's process: one of the machine, one that has been built, and a file.
var (
	namePart  = &ops.Part[string, loadResult]{Name: "c.load/name", Run: loadByName}
	imagePart = &ops.Part[image, loadResult]{Name: "c.load/image", Run: loadImage}
	filePart  = &ops.Part[libraryFile, loadResult]{Name: "c.load/file", Run: loadFile}
)

func loadByName(c ops.Call, name string) (loadResult, error) {
	found, err := findOnMachine(c, name)
	if err != nil {
		return loadResult{}, argument.Invalid("name", "the library cannot be loaded: %v", err)
	}
	file, err := os.Open(found)
	if errors.Is(err, fs.ErrNotExist) {
		const remedy = "give the whole name, such as libm.so.6; one beside the scenario is a file"
		return loadResult{}, argument.Invalid("name", "the machine has no library %q (%s)", name, remedy)
	}
	if err != nil {
		return loadResult{}, argument.Invalid("name", "the library cannot be loaded: %v", err)
	}
	l := &library{name: name, file: file, ofMachine: true}
	return l.hold(c, "name", found)
}

// findOnMachine gives the path of the machine's library of a name, or "". No library of a step stands in for it.
func findOnMachine(c ops.Call, name string) (string, error) {
	if path.IsAbs(name) {
		return name, nil
	}
	// The loader would take such a name for a list.
	if name == "" || strings.ContainsAny(name, " :\x00") {
		return "", nil
	}
	for _, named := range install.AllNamed(c) {
		if library, _ := named.LibraryFor(name); library != "" {
			return path.Join(named.Folder, library), named.Load()
		}
	}
	held := dl.Held(name)
	if held != "" && runtimeLibrary.MatchString(name) {
		return held, nil
	}
	found, err := dl.Search(name)
	return cmp.Or(found[name], held), err
}

// image is a library that has been built from source.
type image struct {
	// Name is the name of the source's file.
	Name string
	Data []byte
}

func loadImage(c ops.Call, built image) (loadResult, error) {
	l := &library{name: built.Name}
	fileName := strings.TrimSuffix(built.Name, path.Ext(built.Name)) + ".so"
	return l.holdCopy(c, fileName, bytes.NewReader(built.Data))
}

// libraryFile is a library that the scenario names, with its path and its checksum on the runner's machine.
type libraryFile struct {
	File ops.InputFile
	Path string
	Sum  uint32
}

func locate(files ops.Files, file ops.InputFile) (libraryFile, error) {
	absolutePath, err := absolute(files, file.Name)
	if err != nil {
		return libraryFile{}, err
	}
	sum, err := checksum(file.Open())
	return libraryFile{File: file, Path: absolutePath, Sum: sum}, err
}

func checksum(content io.Reader) (uint32, error) {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, content)
	return sum.Sum32(), err
}

// loadedSums holds the checksum that each path had when this process loaded it.
var loadedSums = map[string]uint32{}

// loadFile loads a file where it lies, so that $ORIGIN leads to its neighbours.
// A machine that does not have the file gets a copy.
func loadFile(c ops.Call, wanted libraryFile) (loadResult, error) {
	l := &library{name: wanted.File.Name, file: openInPlace(wanted)}
	if l.file == nil {
		return l.holdCopy(c, wanted.File.Name, wanted.File.Open())
	}
	loadedSums[wanted.Path] = wanted.Sum
	return l.hold(c, "file", wanted.Path)
}

// openInPlace opens the file at the library's path, or gives nil if to load that path would give other code.
func openInPlace(wanted libraryFile) *os.File {
	// While a path stays loaded, the loader does not notice that its file has changed.
	earlierSum, wasLoaded := loadedSums[wanted.Path]
	if wasLoaded && earlierSum != wanted.Sum && dl.Held(wanted.Path) != "" {
		return nil
	}
	file, err := os.Open(wanted.Path)
	if err != nil {
		return nil
	}
	sum, err := checksum(file)
	if err != nil || sum != wanted.Sum {
		_ = file.Close() // It was only read.
		return nil
	}
	return file
}

// copiesMade counts the copies that this process has made.
var copiesMade int

// holdCopy loads from a file in memory, which no crash leaves behind. A stack shows the last part of its name.
func (l *library) holdCopy(c ops.Call, name string, content io.Reader) (loadResult, error) {
	copiesMade++
	fd, err := unix.MemfdCreate(fmt.Sprintf("%d/%.56s", copiesMade, path.Base(name)), unix.MFD_CLOEXEC)
	if err != nil {
		return loadResult{}, fmt.Errorf("make a file in memory for %s: %w", name, err)
	}
	l.file = os.NewFile(uintptr(fd), name)

	// Each read of a scenario's file is a question to the runner, so the pieces are large.
	// The bare Writer keeps the file from choosing a smaller size.
	const pieceSize = 256 << 10
	if _, err := io.CopyBuffer(struct{ io.Writer }{l.file}, content, make([]byte, pieceSize)); err != nil {
		return loadResult{}, errors.Join(err, l.file.Close())
	}
	// A debugger would take /proc/self for its own.
	return l.hold(c, "file", fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd))
}
