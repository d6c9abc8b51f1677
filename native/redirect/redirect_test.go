package redirect

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
)

func TestTheAuditorsAreBuiltFromTheirSources(t *testing.T) {
	hash := sha256.New()
	for _, name := range []string{"auditor.h", "launch.c", "loader.c", "tls.c"} {
		text, err := os.ReadFile("auditor/" + name)
		if err != nil {
			t.Fatal(err)
		}
		hash.Write(text)
	}
	for _, name := range []string{"amd64.so", "arm64.so"} {
		image, _ := auditors.ReadFile("auditor/" + name)
		if !bytes.Contains(image, fmt.Appendf(nil, "auditor-%x", hash.Sum(nil))) {
			t.Errorf("%s is out of date: run `make auditors`", name)
		}
	}
}

// builds makes two installs of libtoy, a and b, and programs that are linked to a. Each install also has a
// libpart, which its libtoy needs, and a libother, which has nothing to do with it.
const builds = `
library() { cc -shared -fPIC -Wl,-soname,$2 -o $1/$2 -x c - -x none $3; }
for name in a b; do
	mkdir $name
	echo "char *part(void) { return \"$name\"; }" | library $name libpart.so.1
	echo "char *other(void) { return \"$name\"; }" | library $name libother.so.1
	echo 'char *part(void); char *mark = "a toy"; char *toy(void) { return part(); }' | tee toy.c |
		library $name libtoy.so.1 $name/libpart.so.1
done
echo 'char *part(void) { return "a"; }' >part.c
echo 'int puts(const char *); char *ASK(void); int main(void) { puts(ASK()); }' >main.c
rpath="-Wl,--disable-new-dtags,-rpath,$PWD/a"
cc -DASK=toy main.c -o rpath a/libtoy.so.1 $rpath
cc -DASK=toy main.c -o runpath a/libtoy.so.1 -Wl,--enable-new-dtags,-rpath,$PWD/a,-rpath-link,a
cc -DASK=toy main.c -o bare a/libtoy.so.1 -Wl,-rpath-link,a
cc -DASK=other main.c -o other a/libother.so.1 $rpath
cc -DASK=toy main.c toy.c part.c -s -o built-in
cc -DASK=toy main.c toy.c part.c -s -static -o static
cp a/libtoy.so.1 a/libtoy-123.so.1

echo '#include <dlfcn.h>
#include <stdio.h>
int main(int n, char **w) { puts(((char *(*)(void))dlsym(dlopen(w[1], RTLD_NOW), "toy"))()); }' |
	cc -x c - -o opens -ldl $rpath
echo '#include <spawn.h>
#include <sys/wait.h>
int main(int n, char **w) { int p; char *none[] = {0}; posix_spawn(&p, w[1], 0, 0, w + 1, none); wait(0); }' |
	cc -x c - -o spawns
echo '__thread char big[1 << 20] __attribute__((tls_model("initial-exec")));
char *large(void) { big[0] = 120; return big; }' | library a liblarge.so.1
cc -DASK=large main.c -o large a/liblarge.so.1 $rpath
`

func TestAProgramGetsTheInstallOrIsFoundOut(t *testing.T) {
	setuptest.Tool(t, "cc")
	folder := t.TempDir()
	build := exec.Command("sh", "-ec", builds)
	build.Dir = folder
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	b := Install{Folder: filepath.Join(folder, "b"), Libraries: []string{"libtoy.so.1"}, Mark: "a toy"}

	tests := []struct{ script, prints, stray string }{
		{"./rpath", "b", ""},
		{"./runpath", "b", ""},
		{"LD_LIBRARY_PATH=a ./bare", "b", ""},
		{"env -i ./rpath", "b", ""},
		{"./spawns ./rpath", "b", ""},
		{"./opens libtoy.so", "b", ""},
		{"./opens $PWD/b/libtoy.so.1", "b", ""},
		{"./other", "a", ""},
		{"./large", "x", ""},
		{"grep -c libtoy /proc/self/maps; true", "0", ""},
		{"env -i absent 2>/dev/null; echo $?", "127", ""},
		{"./opens a/libtoy.so.1", "a", "libtoy.so.1"},
		{"./opens libtoy-123.so.1", "a", "libtoy-123.so.1"},
		{"./built-in", "a", "built-in"},
		{"./static", "a", "static"},
		{"PATH=$PWD:$PATH env static", "a", "static"},
	}
	places := map[string]string{"on disk": t.TempDir(), "in memory": filepath.Join(folder, "absent")}
	for place, temporary := range places {
		t.Setenv("TMPDIR", temporary)
		for _, test := range tests {
			printed, stray := runUnder(t, b, folder, test.script)
			if printed != test.prints || stray != test.stray {
				t.Errorf("%s, with the auditor %s: it prints %q and strays to %q; want %q and %q",
					test.script, place, printed, stray, test.prints, test.stray)
			}
		}
	}
}

// runUnder gives what a script prints, and the name of the other copy that it has used, or "".
func runUnder(t *testing.T, install Install, folder, script string) (printed, strayName string) {
	t.Helper()
	session, err := Start([]Install{install})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	shell := exec.Command("sh", "-c", script)
	shell.Dir = folder
	shell.Env = session.Environ(os.Environ())
	output, _ := shell.CombinedOutput() // The output tells of any failure.
	stray, err := session.Stray()
	if err != nil {
		t.Fatal(err)
	}
	if stray != nil {
		strayName = filepath.Base(stray.Path)
	}
	return strings.TrimSpace(string(output)), strayName
}
