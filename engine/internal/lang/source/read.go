package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on what is read.
const (
	MaxScenarioBytes = 2 << 20
	MaxDataBytes     = 1 << 30
)

// plain words a file error with the name that the author used.
func plain(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, pathError.Err)
	}
	return err
}

// Data is an open data file.
type Data struct {
	*io.SectionReader
	io.Closer
}

// OpenData opens a data file at a resolved path.
func OpenData(tree Tree, path string) (*Data, error) {
	file, err := tree.Open(path)
	if err != nil {
		return nil, plain(tree.Display(path), err)
	}
	info, err := file.Stat()
	if err == nil {
		err = checkSize(tree.Display(path), info)
	}
	if content, ok := file.(io.ReaderAt); ok && err == nil {
		return &Data{io.NewSectionReader(content, 0, info.Size()), file}, nil
	}
	_ = file.Close()
	return nil, cmp.Or(err, fmt.Errorf("%s is not a plain file", tree.Display(path)))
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
		return nil, plain(tree.Display(path), err)
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(file, tree, path)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadFrom reads a scenario that stands for the file at path. Of one past
// [MaxScenarioBytes] it keeps only enough to show that.
func ReadFrom(r io.Reader, tree Tree, path string) (*File, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, MaxScenarioBytes+1))
	if err != nil {
		return nil, plain(tree.Display(path), err)
	}
	text := string(data)
	if len(text) <= MaxScenarioBytes && strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	return &File{Name: tree.Display(path), Path: path, Tree: tree, Text: text}, nil
}
