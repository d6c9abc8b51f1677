package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on the size of a file that is read.
const (
	MaxScenarioBytes = 2 << 20
	MaxDataBytes     = 1 << 30
)

// Data is an open data file.
type Data struct {
	*io.SectionReader
	io.Closer
}

// OpenData opens a data file at a resolved path.
func OpenData(tree Tree, path string) (*Data, error) {
	name := tree.Display(path)
	file, err := tree.Open(path)
	if err != nil {
		return nil, withName(name, err)
	}
	content, err := dataContent(name, file)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &Data{SectionReader: content, Closer: file}, nil
}

// dataContent gives random access to an open file, unless it is too large or cannot seek.
func dataContent(name string, file fs.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := checkSize(name, info); err != nil {
		return nil, err
	}
	content, ok := file.(io.ReaderAt)
	if !ok {
		return nil, fmt.Errorf("%s is not a plain file", name)
	}
	return io.NewSectionReader(content, 0, info.Size()), nil
}

func checkSize(name string, info fs.FileInfo) error {
	if info.Size() > MaxDataBytes {
		return fmt.Errorf("%s is larger than the limit of %d GiB for a data file", name, MaxDataBytes>>30)
	}
	return nil
}

// ReadData reads the whole of a data file at a resolved path.
func ReadData(tree Tree, path string) ([]byte, error) {
	file, err := OpenData(tree, path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, file.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// Read reads a scenario file at a resolved path.
func Read(tree Tree, path string) (*File, error) {
	file, err := tree.Open(path)
	if err != nil {
		return nil, withName(tree.Display(path), err)
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(file, tree, path)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadFrom reads a scenario from r, as if it were the file at path. A text that is longer
// than [MaxScenarioBytes] is cut one byte past that limit, so that the parser refuses it.
func ReadFrom(r io.Reader, tree Tree, path string) (*File, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, MaxScenarioBytes+1))
	if err != nil {
		return nil, withName(tree.Display(path), err)
	}
	text := string(data)
	// With shorter line ends, a text that was cut would fit the limit and pass for whole.
	if len(text) <= MaxScenarioBytes && strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	return &File{Name: tree.Display(path), Path: path, Tree: tree, Text: text}, nil
}

// withName puts the name that the author used in place of the path in a file error.
func withName(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, pathError.Err)
	}
	return err
}
