package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"scenariorunner/engine/internal/check"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/stock"
	"scenariorunner/ops"
)

// fixture was written by the first release, and must open for ever.
const fixture = "testdata/version-1.tar.gz"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestVersionOneOpens(t *testing.T) {
	b := must(Read(fixture))
	failure := b.Case.Failure
	rightCase := b.Case.ID == "a[n=1]" && failure.Code == ops.Mismatch && failure.Line == 5
	rightFlags := b.Flags.Seed == 7 && b.Flags.Timeout == "30s"
	if !rightCase || !rightFlags || !b.Host.EmulatesDevice() {
		t.Errorf("its manifest is %+v", b.Manifest)
	}
	file := must(b.File())
	data := must(source.ReadData(b, must(b.Resolve(file.Path, "../d0.bin"))))
	if file.Name != "s/a.yaml" || string(data) != "abcd" {
		t.Errorf("%s has the data %q", file.Name, data)
	}
	for _, name := range []string{"../../../" + fixture, must(filepath.Abs(fixture)), "sub"} {
		if path, err := b.Resolve(file.Path, name); err == nil {
			t.Errorf("%s leads to %s", name, path)
		}
	}
}

const soundManifest = `{"version": 1, "scenario": "files/a.yaml", "files": {"files/a.yaml": "a.yaml"}, ` +
	`"case": {"id": "a", "status": "fail"}}`

// archive gives a tar of a manifest, a scenario and members that hold zeros.
func archive(manifest string, more ...tar.Header) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	add := func(header tar.Header, content []byte) {
		must(0, w.WriteHeader(&header))
		must(w.Write(content))
	}
	add(tar.Header{Name: "b/bundle.json", Size: int64(len(manifest))}, []byte(manifest))
	add(tar.Header{Name: "b/files/a.yaml"}, nil)
	for _, header := range more {
		if header.Size > 1<<30 {
			add(header, nil)
			return data.Bytes()
		}
		add(header, make([]byte, header.Size))
	}
	must(0, w.Close())
	return data.Bytes()
}

func zipped(data []byte) []byte {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func decodeBytes(data []byte) (*Bundle, error) {
	return decode(bytes.NewReader(data), int64(len(data)))
}

func TestWhatIsRefusedAndWhy(t *testing.T) {
	with := func(more ...tar.Header) []byte { return zipped(archive(soundManifest, more...)) }
	saying := func(old, text string) []byte {
		return zipped(archive(strings.Replace(soundManifest, old, text, 1)))
	}
	must(decodeBytes(with(tar.Header{Name: "./b/", Typeflag: tar.TypeDir})))
	folders := make([]tar.Header, 2*maxMembers)
	for i := range folders {
		folders[i] = tar.Header{Name: fmt.Sprint("b/", i), Typeflag: tar.TypeDir}
	}
	for _, test := range []struct {
		data []byte
		want string
	}{
		{nil, "not a bundle"},
		{[]byte("steps: []\n"), "not a bundle"},
		{zipped(nil), "has no bundle.json"},
		{zipped(bytes.Repeat([]byte("text"), 200)), "damaged"},
		{with(tar.Header{Name: "b/../../x"}), "lies outside"},
		{with(tar.Header{Name: "/x"}), "lies outside"},
		{with(tar.Header{Name: "b/x", Typeflag: tar.TypeSymlink, Linkname: "a.yaml"}), "not a plain file"},
		{with(tar.Header{Name: "b/x", Typeflag: tar.TypeLink, Linkname: "a.yaml"}), "not a plain file"},
		{with(tar.Header{Name: "b/./files/a.yaml"}), "twice"},
		{with(folders...), "limit of 20000 files"},
		{with(tar.Header{Name: "b/x", Size: 1 << 40}), "limit of 64 MiB"},
		{with(tar.Header{Name: "b/x", Size: 33 << 20}, tar.Header{Name: "b/y", Size: 1<<30 + 1}), "limit of 64 MiB"},
		{append(with(), bytes.Repeat(zipped(make([]byte, 1<<20)), 1000)...), "limit of 64 MiB"},
		{saying(`{`, strings.Repeat(" ", maxManifestBytes)+"{"), "limit of 4 MiB"},
		{saying(`"version": 1`, `"version": 2, "flags": []`), "needs a newer runner"},
		{saying(`"version": 1,`, ``), "no version"},
		{saying(`"fail"`, `"pass"`), "no failed case"},
		{saying(`"id": "a"`, `"id": 1`), "damaged: bundle.json"},
		{saying(`"scenario": "files`, `"scenario": "other`), "no scenario"},
		{saying(`"files": {`, `"files": {"files/b.bin": "b.bin", `), `"files/b.bin", which is not there`},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decodeBytes(test.data)
		runtime.ReadMemStats(&after)
		spent := after.TotalAlloc - before.TotalAlloc
		if err == nil || !strings.Contains(err.Error(), test.want) || spent > 128<<20 {
			t.Errorf("want %q, got %v, after allocating %d MiB", test.want, err, spent>>20)
		}
	}
}

func TestNoCutOrFlippedByteGoesUnseen(t *testing.T) {
	whole := must(os.ReadFile(fixture))
	sound := must(decodeBytes(whole))
	for i := range whole {
		if _, err := decodeBytes(whole[:i]); err == nil {
			t.Fatalf("its first %d bytes open", i)
		}
		flipped := bytes.Clone(whole)
		flipped[i] ^= 0xff
		if b, err := decodeBytes(flipped); err == nil && !reflect.DeepEqual(b, sound) {
			t.Fatalf("with byte %d flipped it opens as another bundle", i)
		}
	}
}

// Data that would pack like a bomb must still come back.
func TestLargeDataComesBack(t *testing.T) {
	dir := t.TempDir()
	const size = maxGrowth + 1<<20
	data := must(os.Create(filepath.Join(dir, "zeros.bin")))
	must(0, data.Truncate(size))
	must(0, data.Close())
	loader := stock.Loader()
	file := &source.File{
		Path: "a.yaml",
		Tree: source.Folder{Root: dir},
		Text: "steps:\n  - mem.alloc: {size: 65MiB, fill: {file: zeros.bin}}\n",
	}
	cases := check.New(loader).Scenario(loader.Load(file)[0])
	incident := Incident{Loader: loader, Case: cases[0], Result: results.Case{ID: "a", Status: results.Fail}}
	b := must(Read(must(incident.Write(dir))))
	if back := must(source.ReadData(b, must(b.Resolve(b.Scenario, "zeros.bin")))); len(back) != size {
		t.Errorf("%d bytes came back", len(back))
	}
}

// FuzzReader takes its input as a bundle. Since few changes get past gzip's
// checksum, it also takes it as a bundle's tar and as its manifest.
func FuzzReader(f *testing.F) {
	whole := must(os.ReadFile(fixture))
	f.Add(whole)
	f.Add(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(whole))))))
	f.Add(archive(soundManifest))
	f.Add([]byte(soundManifest))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, input := range [][]byte{data, zipped(data), zipped(archive(string(data)))} {
			b, err := decodeBytes(input)
			if err != nil {
				continue
			}
			if _, err := b.File(); err != nil || b.Version != Version {
				t.Errorf("a bundle of version %d opened, and its scenario gives %v", b.Version, err)
			}
		}
	})
}
