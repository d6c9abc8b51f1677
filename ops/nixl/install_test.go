package nixl

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/dl"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

// siteWithWheels makes a site-packages in which the real NIXL stands for each of these wheels.
func siteWithWheels(t *testing.T, wheels ...string) string {
	t.Helper()
	libraries := filepath.Dir(installRecord(t).Text("nixl_path"))
	site := t.TempDir()
	for _, wheel := range wheels {
		must(t, os.Symlink(libraries, filepath.Join(site, "."+wheel+".mesonpy.libs")))
	}
	return site
}

// emptyLibrary compiles a shared library that has nothing in it.
func emptyLibrary(t *testing.T, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	compile := exec.Command(setuptest.Tool(t, "cc"), "-shared", "-o", path, "-x", "c", os.DevNull)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}

func TestOfTwoWheelsTheOneWithARuntimeServes(t *testing.T) {
	const (
		beside12 = "nvidia/cuda_runtime/lib/libcudart.so.12"
		beside13 = "nvidia/cu13/lib/libcudart.so.13"
		system12 = "system/libcudart.so.12"
		system13 = "system/libcudart.so.13"
	)
	for _, test := range []struct {
		runtimes []string
		want     string
	}{
		{[]string{beside12}, "nixl_cu12"},
		{[]string{beside13}, "nixl_cu13"},
		{[]string{beside12, beside13}, "nixl_cu12"},
		{[]string{system12, beside13}, "nixl_cu13"},
		{[]string{system12, system13}, "nixl_cu12"},
		{[]string{system13}, "nixl_cu13"},
	} {
		t.Run(strings.Join(test.runtimes, " and "), func(t *testing.T) {
			site := siteWithWheels(t, "nixl_cu12", "nixl_cu13")
			for _, runtime := range test.runtimes {
				emptyLibrary(t, filepath.Join(site, runtime))
			}
			if test.runtimes[0] == system13 && systemHasCUDA12() {
				t.Skip("this machine has the runtime of CUDA 12")
			}
			t.Setenv("LD_LIBRARY_PATH", filepath.Join(site, "system"))
			if path := installRecord(t, "--nixl", site).Text("nixl_path"); !strings.Contains(path, test.want) {
				t.Errorf("NIXL came from %s, want %s", path, test.want)
			}
		})
	}
}

func systemHasCUDA12() bool {
	const name = "libcudart.so.12"
	found, _ := dl.Search(name)
	return found[name] != ""
}

func TestAnInstallWithoutTheCAPIIsTooOldOnlyByItsVersion(t *testing.T) {
	for version, says := range map[string]string{
		"0.9.0":  "has NIXL 0.9.0, which is too old (NIXL 0.10.1 or later is needed)",
		"0.10.0": "has NIXL 0.10.0, which is too old",
		"0.10.1": "has no libnixl_capi.so",
		"1.0.0":  "has no libnixl_capi.so",
	} {
		site := t.TempDir()
		libraries := filepath.Join(site, ".nixl_cu12.mesonpy.libs")
		records := filepath.Join(site, "nixl_cu12-"+version+".dist-info")
		must(t, os.Mkdir(libraries, 0o777))
		must(t, os.Mkdir(records, 0o777))
		write(t, filepath.Join(libraries, "libnixl.so"), "")
		write(t, filepath.Join(records, "METADATA"), "Name: nixl-cu12\nVersion: "+version+"\n")
		o := optest.Run(t, "", "--nixl", site, optest.File(t, opens))
		if o.Exit != 3 || !strings.Contains(o.Console, says) {
			t.Errorf("%s: exit status %d:\n%s", version, o.Exit, o.Console)
		}
	}
}

func TestAPrefixWithoutRecordsHasAVersion(t *testing.T) {
	prefix, api, realAPI := prefixBeside(t)
	must(t, os.Symlink(realAPI, api))
	want := installRecord(t).Text("nixl")
	if got := installRecord(t, "--nixl", prefix).Text("nixl"); got != want {
		t.Errorf("the version is %q, want %q", got, want)
	}
}

// `pip install --target --upgrade` replaces the libraries, and leaves the old version's records.
func TestTheRecordsOfAnEarlierWheelDoNotGiveTheVersion(t *testing.T) {
	site := siteWithWheels(t, "nixl_cu12")
	records := filepath.Join(site, "nixl_cu12-0.9.0.dist-info")
	must(t, os.Mkdir(records, 0o777))
	write(t, filepath.Join(records, "METADATA"), "Name: nixl-cu12\nVersion: 0.9.0\n")
	want := installRecord(t).Text("nixl")
	if got := installRecord(t, "--nixl", site).Text("nixl"); got != want {
		t.Errorf("the version is %q, want %q", got, want)
	}
}

func TestAnInstallKeepsItsOwnPlugIn(t *testing.T) {
	own := filepath.Join(filepath.Dir(installRecord(t).Text("nixl_path")), "plugins")
	foreign := t.TempDir()
	write(t, filepath.Join(foreign, "libplugin_UCX.so"), "not a library")
	for folder, wantWarning := range map[string]bool{foreign: true, own: false} {
		t.Setenv("NIXL_PLUGIN_DIR", folder)
		o := optest.Pass(t, optest.File(t, opens))
		if strings.Contains(o.Console, "NIXL_PLUGIN_DIR="+folder+" is ignored") != wantWarning {
			t.Errorf("with the plug-ins of %s:\n%s", folder, o.Console)
		}
	}
}

func TestAnInstallWithoutPlugInsFollowsTheVariable(t *testing.T) {
	prefix, api, realAPI := prefixBeside(t)
	must(t, os.Symlink(realAPI, api))
	must(t, os.Remove(filepath.Join(prefix, "lib/plugins")))
	t.Setenv("NIXL_PLUGIN_DIR", filepath.Join(filepath.Dir(realAPI), "plugins"))
	optest.Pass(t, "--strict", "--nixl", prefix, optest.File(t, opens))
}
