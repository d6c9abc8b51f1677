package setuptest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// Install is a UCX that C programs can be built against.
type Install struct {
	// Prefix has the headers in include. Libraries is the folder of libucp.so.
	Prefix, Libraries string
}

// UCXWithHeaders gives the installs that RUNNER_TEST_UCX lists, or else the install in use. The test also needs cc.
func UCXWithHeaders(t testing.TB) []Install {
	t.Helper()
	Tool(t, "cc")
	prefixes := cmp.Or(os.Getenv("RUNNER_TEST_UCX"), os.Getenv("RUNNER_UCX"), "/usr")
	var installs []Install
	for _, prefix := range filepath.SplitList(prefixes) {
		plain, _ := filepath.Glob(filepath.Join(prefix, "lib*/libucp.so"))
		debian, _ := filepath.Glob(filepath.Join(prefix, "lib/*/libucp.so"))
		found := append(plain, debian...)
		if len(found) == 0 || !exists(filepath.Join(prefix, "include/ucp/api/ucp.h")) {
			Lacks(t, prefix+" has no UCX headers (RUNNER_TEST_UCX lists prefixes that have)")
		}
		installs = append(installs, Install{Prefix: prefix, Libraries: filepath.Dir(found[0])})
	}
	return installs
}
