package bundle

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"scenariorunner/engine/internal/lang/source"
)

// Bundle is a bundle that has been read and verified. It is the [source.Tree] of its files.
type Bundle struct {
	Manifest
	members map[string]entry
}

// Is reports whether a path is meant as a bundle: it is a plain file with a bundle's name or gzip's header.
func Is(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if strings.HasSuffix(name, ".tar.gz") {
		return true
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	_, err = gzip.NewReader(file)
	return err == nil
}

// Read reads the bundle at a path.
func Read(name string) (*Bundle, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name one .tar.gz in it", name)
	}
	b, err := decode(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return b, nil
}

// errBomb refuses a small file that would unpack to a huge size.
var errBomb = fmt.Errorf("unpacked, the bundle would grow by more than the limit of %d MiB", maxGrowth>>20)

// decode unpacks and verifies a bundle whose file has this size.
func decode(r io.Reader, size int64) (*Bundle, error) {
	if size > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than a bundle's limit of %d GiB", maxFileBytes>>30)
	}
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, errors.New("this is not a bundle, which is a .tar.gz that `runner run` leaves under --out")
	}
	stream := &io.LimitedReader{R: unzipped, N: size + maxGrowth}
	members, err := unpack(tar.NewReader(stream), stream.N)
	if err == nil {
		_, err = io.Copy(io.Discard, stream) // The checksum is at the very end.
	}
	switch {
	case stream.N == 0 || errors.Is(err, errBomb):
		return nil, errBomb
	case errors.As(err, new(*fs.PathError)):
		return nil, fmt.Errorf("unpack it (large files go under TMPDIR): %w", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the bundle is damaged: it is cut short (copy it again)")
	case err != nil:
		return nil, fmt.Errorf("the bundle is damaged: %w", err)
	}
	b := &Bundle{members: underManifest(members)}
	if err := b.readManifest(); err != nil {
		return nil, err
	}
	return b, nil
}

// unpack reads an archive's files, if together they fit in room bytes.
func unpack(archive *tar.Reader, room int64) (map[string]entry, error) {
	members := map[string]entry{}
	var kept store
	// Folders count too: an archive that a person has packed again lists them.
	for range 2 * maxMembers {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		if err != nil {
			return nil, err
		}
		name := path.Clean(header.Name)
		_, twice := members[name]
		switch {
		case name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name):
			return nil, fmt.Errorf("%.200q lies outside it", header.Name)
		case header.Typeflag == tar.TypeDir:
			continue
		case header.Typeflag != tar.TypeReg:
			return nil, fmt.Errorf("%.200q is not a plain file", header.Name)
		case twice:
			return nil, fmt.Errorf("it holds %.200q twice", header.Name)
		case header.Size > room:
			return nil, errBomb
		}
		room -= header.Size
		data, err := kept.add(archive, header.Size)
		if err != nil {
			return nil, err
		}
		members[name] = entry{
			SectionReader: io.NewSectionReader(data, 0, header.Size),
			header:        &tar.Header{Name: name, Size: header.Size},
		}
	}
	return nil, fmt.Errorf("it holds more than the limit of %d files", maxMembers)
}

// underManifest gives the members by their paths from the folder of the outermost manifest.
func underManifest(members map[string]entry) map[string]entry {
	// The shortest path is the outermost. Among equals, the first in sorted order wins.
	manifest := ""
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if path.Base(name) == manifestName && (manifest == "" || len(name) < len(manifest)) {
			manifest = name
		}
	}
	folder := strings.TrimSuffix(manifest, manifestName)
	within := map[string]entry{}
	for name, file := range members {
		if rest, ok := strings.CutPrefix(name, folder); ok {
			within[rest] = file
		}
	}
	return within
}

func (b *Bundle) readManifest() error {
	manifest, ok := b.members[manifestName]
	if !ok {
		return fmt.Errorf("this archive is not a bundle: it has no %s", manifestName)
	}
	if manifest.Size() > maxManifestBytes {
		return fmt.Errorf("its %s is larger than the limit of %d MiB", manifestName, maxManifestBytes>>20)
	}
	text, err := io.ReadAll(manifest.reopen())
	if err != nil {
		return err
	}

	// The version is read by itself, since a newer format may give any other field another type.
	var head struct{ Version int }
	headErr := json.Unmarshal(text, &head)
	if head.Version > Version {
		return fmt.Errorf("a bundle of version %d needs a newer runner: this one reads version %d",
			head.Version, Version)
	}
	if headErr != nil {
		return damagedManifest(headErr)
	}
	if err := json.Unmarshal(text, &b.Manifest); err != nil {
		return damagedManifest(err)
	}
	if err := b.verify(); err != nil {
		return damagedManifest(err)
	}
	return nil
}

func damagedManifest(cause error) error {
	return fmt.Errorf("the bundle is damaged: %s: %w", manifestName, cause)
}

// verify checks that the manifest names a failed case, and that the archive has the files that it lists.
func (b *Bundle) verify() error {
	_, listed := b.Files[b.Scenario]
	switch {
	case b.Version < 1:
		return errors.New("it has no version")
	case b.Case.ID == "" || !b.Case.Status.FailsRun():
		return errors.New("it names no failed case")
	case !listed:
		return errors.New("it names no scenario among its files")
	}
	for name := range b.Files {
		if _, ok := b.members[name]; !ok {
			return fmt.Errorf("it lists %.200q, which is not there", name)
		}
	}
	return nil
}

// File gives the scenario file that holds the case.
func (b *Bundle) File() (*source.File, error) { return source.Read(b, b.Scenario) }
