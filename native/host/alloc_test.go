package host

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"testing"
	"testing/fstest"

	"scenariorunner/native/device"
)

func residentBytes(t *testing.T) int64 {
	t.Helper()
	n, err := Used()
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestAllocationsAreAligned(t *testing.T) {
	for _, size := range []int64{0, 1, 255, mapFrom - 1, mapFrom, commitFrom + 1} {
		s := allocate(t, size)
		if s.Address%Alignment != 0 || s.Size != size || s.Memory != device.Host {
			t.Errorf("%d bytes are %+v", size, s)
		}
	}
}

func TestMoreThanTheMachineHasIsRefused(t *testing.T) {
	total, err := Total()
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int64{total, 1 << 50, math.MaxInt64} {
		if _, err := Alloc(size); !hasClass(err, device.NoMemory) {
			t.Errorf("%d bytes give %v", size, err)
		}
	}
}

func TestPagesCostOnlyFromCommitToFree(t *testing.T) {
	const size = 128 << 20
	before := residentBytes(t)
	s, err := Alloc(size)
	if err != nil {
		t.Fatal(err)
	}
	Bytes(s)[size/2] = 7
	untouched := residentBytes(t)
	// Commit and the two fills leave the middle byte alone.
	err = errors.Join(Commit(s), Fill(s.Slice(0, size/2), seeded(1)), Fill(s.Slice(size/2+1, size/2-1), seeded(2)))
	touched := residentBytes(t)
	kept := Bytes(s)[size/2]
	Free(s)
	if err != nil || kept != 7 {
		t.Errorf("Commit gives %v and turns 7 into %d", err, kept)
	}
	freed := residentBytes(t)
	if untouched-before > size/4 || touched-freed < size*3/4 {
		t.Errorf("resident bytes: %d before, %d untouched, %d touched, %d freed", before, untouched, touched, freed)
	}
}

// crowdedMachine is a machine on which another process takes 100 MiB between two measurements.
type crowdedMachine struct{ availableMiB *int64 }

func (m crowdedMachine) Open(name string) (fs.File, error) {
	if name == "proc/meminfo" {
		*m.availableMiB -= 100
	}
	meminfo := fmt.Appendf(nil, "MemTotal: 1048576 kB\nMemAvailable: %d kB\n", *m.availableMiB<<10)
	return fstest.MapFS{"proc/meminfo": {Data: meminfo}}.Open(name)
}

func crowd(t *testing.T, availableMiB int64) {
	own := systemFiles
	systemFiles = crowdedMachine{&availableMiB}
	t.Cleanup(func() { systemFiles = own })
}

func TestFillStopsWhenOthersTakeTheMemory(t *testing.T) {
	touched, fresh := allocate(t, 32<<20), allocate(t, 256<<20)
	if err := Fill(touched, seeded(1)); err != nil {
		t.Fatal(err)
	}
	crowd(t, 700)
	before := residentBytes(t)
	if err := Fill(fresh, seeded(1)); !hasClass(err, device.NoMemory) {
		t.Errorf("filling fresh pages gives %v", err)
	}
	if taken := residentBytes(t) - before; taken > 128<<20 {
		t.Errorf("it took %d bytes first", taken)
	}
	if err := Fill(touched, seeded(2)); err != nil {
		t.Errorf("filling pages that it has already gives %v", err)
	}
}

func TestSmallAllocationsAddUp(t *testing.T) {
	crowd(t, 100)
	for range checkEvery>>20 + 1 {
		s, err := Alloc(1 << 20)
		if hasClass(err, device.NoMemory) {
			return
		}
		Free(s)
	}
	t.Error("none was refused on a full machine")
}

func TestRoomIsTheNarrowestLimit(t *testing.T) {
	const gib = 1 << 30
	for name, test := range map[string]struct {
		files map[string]string
		want  room
	}{
		"no cgroups": {nil, room{64 * gib, 31 * gib, "the machine"}},
		"version 2, limited above": {map[string]string{
			"proc/self/cgroup":                  "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n",
			"sys/fs/cgroup/job/memory.max":      "8589934592\n",
			"sys/fs/cgroup/job/memory.current":  "6442450944\n",
			"sys/fs/cgroup/job/memory.stat":     "anon 1\ninactive_file 1073741824\nactive_file 1073741824\n",
		}, room{8 * gib, 3 * gib, "the cgroup /job"}},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/other\n4:memory:/docker/abc\n0::/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "2147483648\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "1073741824\n",
			"sys/fs/cgroup/memory/memory.stat":           "inactive_file 1\ntotal_inactive_file 268435456\n",
		}, room{2 * gib, gib, "the cgroup /"}},
		"version 1, unlimited": {map[string]string{
			"proc/self/cgroup":                           "4:memory:/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, room{64 * gib, 31 * gib, "the machine"}},
		"full": {map[string]string{
			"proc/self/cgroup":             "0::/\n",
			"sys/fs/cgroup/memory.max":     "1073741824\n",
			"sys/fs/cgroup/memory.current": "1073741824\n",
		}, room{gib, 0, "the cgroup /"}},
	} {
		const meminfo = "MemTotal:       67108864 kB\nMemFree: 1 kB\nMemAvailable:   33554432 kB\n"
		root := fstest.MapFS{"proc/meminfo": {Data: []byte(meminfo)}}
		for file, text := range test.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got, err := measureRoom(root); err != nil || got != test.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, test.want)
		}
	}
}
