package bundle

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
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

	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	draft, err := os.OpenFile(filepath.Join(folder, ".bundle-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	final := filepath.Join(folder, m.name()+".tar.gz")
	if err = cmp.Or(pack(draft, m, members, level), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), final)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return "", err
	}
	return final, nil
}

func pack(w io.Writer, m *Manifest, members []member, level int) error {
	buffer := bufio.NewWriter(w)
	zipped, err := gzip.NewWriterLevel(buffer, level)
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
	return cmp.Or(archive.Close(), zipped.Close(), buffer.Flush())
}

func (m member) copyTo(w io.Writer) error {
	content, err := m.open()
	if err != nil {
		return err
	}
	_, err = io.CopyN(w, content, m.size)
	return cmp.Or(err, content.Close())
}
