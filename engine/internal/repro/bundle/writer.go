package bundle

import (
	"archive/tar"
	"cmp"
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
	m, members, err := in.contents()
	if err != nil {
		return "", err
	}
	const mostPerHeader = 2 << 10
	var total int64
	for _, member := range members {
		total += member.size + mostPerHeader
	}
	if total > maxFileBytes-maxGrowth || len(members) > maxMembers || members[0].size > maxManifestBytes {
		return "", fmt.Errorf("the case's files are past a bundle's limits of %d GiB and %d files", maxFileBytes>>30, maxMembers)
	}
	level := gzip.DefaultCompression
	if total > maxGrowth/2 {
		level = gzip.NoCompression
	}
	final := filepath.Join(folder, m.name()+".tar.gz")
	if err := outfile.Replace(final, func(w io.Writer) error { return pack(w, m, members, level) }); err != nil {
		return "", err
	}
	return final, nil
}

func pack(w io.Writer, m *Manifest, members []member, level int) error {
	zipped, err := gzip.NewWriterLevel(w, level)
	if err != nil {
		return err
	}
	archive, top := tar.NewWriter(zipped), m.name()
	for _, member := range members {
		header := &tar.Header{Name: path.Join(top, member.name), Size: member.size, Mode: 0o644, ModTime: m.Created}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if err := member.copyTo(archive); err != nil {
			return fmt.Errorf("copy %s: %w", member.name, err)
		}
	}
	return cmp.Or(archive.Close(), zipped.Close())
}

func (m member) copyTo(w io.Writer) error {
	content, err := m.open()
	if err != nil {
		return err
	}
	_, err = io.CopyN(w, content, m.size)
	return cmp.Or(err, content.Close())
}
