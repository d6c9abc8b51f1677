package ucx

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

const serverExample = "../../docs/examples/server/"

func TestAScenarioSpeaksToAPlainServer(t *testing.T) {
	for _, install := range setuptest.UCXWithHeaders(t) {
		args := []string{
			"--trust", "--ucx", install.Prefix,
			"--set", "prefix=" + install.Prefix, "--set", "libraries=" + install.Libraries,
			serverExample + "server.yaml",
		}
		optest.Pass(t, append(args, "--strict")...)
		want := optest.Want{Code: ops.Mismatch, At: "expect: {length: $(size)}", Says: "length is 4464, expected 70000"}
		optest.Catch(t, "", want, append(args, "--set", "bug=1")...)
	}
}

func TestPlainClientsConnectToAScenario(t *testing.T) {
	for _, install := range setuptest.UCXWithHeaders(t) {
		program := filepath.Join(t.TempDir(), "client")
		build := exec.Command("cc", "-Wall", "-Werror", "-I"+install.Prefix+"/include", "-L"+install.Libraries,
			"-Wl,--disable-new-dtags,-rpath,"+install.Libraries,
			"-o", program, serverExample+"server.c", "-lucp", "-lucs")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		optest.Pass(t, "--trust", "--ucx", install.Prefix, "--set", "program="+program, "testdata/raw-client.yaml")
	}
}

func TestRawManagersAmongThemselves(t *testing.T) {
	for _, install := range installs(t) {
		optest.Pass(t, append(install, "testdata/raw.yaml")...)
	}
}

func TestOnlyRawTagsHave64Bits(t *testing.T) {
	needUCX(t)
	const scenario = "steps:\n  - {ucx.open: {bootstrap: %s}, as: m}\n" +
		"  - {ucx.connect: {from: m, to: m}, as: out}\n  - %s\n"
	const tooWide = "4294967296 is not between 0 and 4294967295"
	for step, says := range map[string]string{
		"ucx.send: {conn: out, tag: 0x100000000, value: 1}":   tooWide,
		"ucx.recv: {conn: out, tag: 0x100000000}":             tooWide,
		"ucx.recv: {conn: out, tag: 1, mask: 0x100000000}":    tooWide,
		"ucx.probe: {conn: out, tag: 1, mask: 0x100000000}":   tooWide,
		"ucx.accept: {manager: m, tag: 0x100000000}":          tooWide,
		"ucx.accept: {manager: m, tag: 1, mask: 0x100000000}": tooWide,
		"ucx.accept: {manager: m}":                            "needs tag",
	} {
		optest.Refuse(t, optest.File(t, fmt.Sprintf(scenario, "listener", step)), ":4:", says)
		// Of a manager that depends on a result, only the run can tell.
		const unforeseeable = `"$(host.ucx == '' ? 'raw' : 'socket')"`
		o := optest.Run(t, "", optest.File(t, fmt.Sprintf(scenario, unforeseeable, step)))
		if failed := o.Failed(); len(failed) != 1 || !failed[0].Failure.Mistake || failed[0].Failure.Line != 4 {
			t.Errorf("%s was not refused in the run:\n%s", step, o.Console)
		}
	}
	for tag, says := range map[string]string{
		"-1":                  "is negative",
		"0x10000000000000000": "does not fit",
		"1.5":                 "not a whole number",
	} {
		step := "ucx.recv: {conn: out, tag: " + tag + "}"
		optest.Refuse(t, optest.File(t, fmt.Sprintf(scenario, "raw", step)), ":4:", says)
	}
}
