package ucx

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAConfigFileIsReadAsUCXReadsIt(t *testing.T) {
	text := "\ufeffUCX_A = 1 ; why\r\n# UCX_B=2\r\n  UCX_C=3\r\n" +
		"[one] x\r\n CPU model: v1*\r\nUCX_D=a;b\x00c\r\n" +
		"[one]\nsecret=x\n" +
		"[two]\nUCX_E=\n"
	want := []configLine{
		{0, "UCX_A", "1"},
		{0, "UCX_A", "UCX_C=3"},
		{1, "CPU model", "v1*"},
		{1, "UCX_D", "a;b"},
		{2, "UCX_E", ""},
	}
	if got := parseConfig(text); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyAllowedLinesOfTheCurrentFolderReachUCX(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	// UCX would take the end of the long line for a setting of its own.
	padding := strings.Repeat("x", maxConfigLine-len("UCX_TLS"))
	text := "UCX_LOG_FILE=x\n[a]\nCPU vendor=*\nUCX_TLS=tcp\n  " + padding + "UCX_LOG_FILE=x\n"
	if err := os.WriteFile(configName, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	files, whole := ConfigRules{Allowed: func(name, _ string) bool { return name == "UCX_TLS" }}.readUserConfig()
	const want = "[0.1]\nCPU vendor=*\n[0.1]\nUCX_TLS=tcp\n"
	if got := formatConfig(files); whole || got != want {
		t.Errorf("UCX would read %q, want %q", got, want)
	}
}

func TestSectionsForOtherMachinesAreNotInForce(t *testing.T) {
	info, err := Version("")
	if err != nil {
		t.Skip(err)
	}
	defer func(before []configSource) { userConfig = before }(userConfig)
	const text = "[a]\nUCX_A=1\nCPU model=no such\nUCX_B=2\n[b]\nCPU vendor=*\nUCX_C=3\n"
	userConfig = []configSource{{lines: parseConfig(text)}}
	want := map[string]string{"UCX_A": "1", "UCX_C": "3"}
	if info.Version < "1.17" {
		want["UCX_B"] = "2"
	}
	if files, err := Config(info); err != nil || !maps.Equal(files[len(files)-1].Settings, want) {
		t.Errorf("got %v, %v", files, err)
	}
}
