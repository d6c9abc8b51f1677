package bundle

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"path/filepath"

	"scenariorunner/engine/internal/outfile"
)

// Write leaves the incident's bundle in a folder, which it makes if need be,
// and gives its path. The file appears whole or not at all.
func (in *Incident) Write(folder string) (string, error) {
	manifest, members, err := in.contents()
	if err != nil {
		return "", err
	}

	// The bundle must stay within the limits that its reader enforces.
	const mostPerHeader = 2 << 10
	var total int64
	for _, m := range members {
		total += m.size + mostPerHeader
	}
	manifestSize := members[0].size
	if total > maxFileBytes-maxGrowth || len(members) > maxMembers || manifestSize > maxManifestBytes {
		return "", fmt.Errorf("the case's files are past a bundle's limits of %d GiB and %d files",
			maxFileBytes>>30, maxMembers)
	}
	level := gzip.DefaultCompression
	if total > maxGrowth/2 {
		level = gzip.NoCompression
	}

	bundlePath := filepath.Join(folder, manifest.name()+".tar.gz")
	write := func(w io.Writer) error { return pack(w, manifest, members, level) }
	if err := outfile.Replace(bundlePath, write); err != nil {
		return "", err
	}
	return bundlePath, nil
}

// pack writes the members as a .tar.gz with one folder at its top. level is gzip's.
func pack(w io.Writer, manifest *Manifest, members []member, level int) error {
	zipped, err := gzip.NewWriterLevel(w, level)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(zipped)
	top := manifest.name()
	for _, m := range members {
		header := &tar.Header{Name: path.Join(top, m.name), Size: m.size, Mode: 0o644, ModTime: manifest.Created}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if err := m.copyTo(archive); err != nil {
			return fmt.Errorf("copy %s: %w", m.name, err)
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}
