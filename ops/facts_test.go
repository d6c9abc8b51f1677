package ops

import (
	"slices"
	"testing"
)

func TestAConfigurationFileThatHasOnlyMovedIsNoDifference(t *testing.T) {
	machine := func(path, value string) Host {
		file := ConfigFile{Path: path, Settings: map[string]string{"LIB_SIZE": value}}
		return Host{SharedMemory: new(int64(1)), Config: []ConfigFile{file}}
	}
	recorded := machine("/a/lib.conf", "1")
	if got := recorded.Differences(machine("/b/lib.conf", "1")); got != nil {
		t.Errorf("a moved file gives %q", got)
	}
	want := []string{
		"config: was /a/lib.conf (LIB_SIZE=1), now /b/lib.conf (LIB_SIZE=2)",
		`LIB_SIZE: was "1", now "2"`,
	}
	if got := recorded.Differences(machine("/b/lib.conf", "2")); !slices.Equal(got, want) {
		t.Errorf("a changed file gives %q, want %q", got, want)
	}
}
