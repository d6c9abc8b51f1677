package setuptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// installRdmacm has from_conda install a library that holds two paths, as conda writes them into librdmacm.
const installRdmacm = `source "$1"
micromamba() {
	mkdir -p "$4/lib"
	printf 'code\0%s/var/run/ibacm.sock\0%s/etc/rdma\0' "$4" "$4" >"$4/lib/librdmacm.so.1.4"
	ln -s librdmacm.so.1.4 "$4/lib/librdmacm.so.1"
}
from_conda ucx ucx`

// librdmacm copies the path of ibacm's socket into 108 bytes, and aborts if it does not fit.
func TestAFetchedLibrdmacmDoesNotLookForItsSocketInTheCheckout(t *testing.T) {
	checkout := t.TempDir()
	command := exec.CommandContext(t.Context(), "bash", "-c", installRdmacm, "bash", find("native/setup/packages.sh"))
	command.Dir = checkout
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	prefix := filepath.Join(checkout, ".deps/conda/ucx")
	library, err := os.ReadFile(filepath.Join(prefix, "lib/librdmacm.so.1.4"))
	if err != nil {
		t.Fatal(err)
	}
	// The size stays the same, and so the other path stays in its place.
	want := "code\x00/var/run/ibacm.sock\x00" + strings.TrimPrefix(prefix, "/") + "\x00" + prefix + "/etc/rdma\x00"
	if string(library) != want {
		t.Errorf("the library holds %q, want %q", library, want)
	}
}
