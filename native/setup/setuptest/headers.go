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

// UCXWithHeaders gives the installs that RUNNER_TEST_UCX lists, or else the one in use. The test also needs cc.
func UCXWithHeaders(t testing.TB) (installs []Install) {
	t.Helper()
	Tool(t, "cc")
	for _, prefix := range filepath.SplitList(cmp.Or(os.Getenv("RUNNER_TEST_UCX"), os.Getenv("RUNNER_UCX"), "/usr")) {
		plain, _ := filepath.Glob(filepath.Join(prefix, "lib*/libucp.so"))
		debian, _ := filepath.Glob(filepath.Join(prefix, "lib/*/libucp.so"))
		found := append(plain, debian...)
		if len(found) == 0 || !exists(filepath.Join(prefix, "include/ucp/api/ucp.h")) {
			Lacks(t, prefix+" has no UCX headers (RUNNER_TEST_UCX lists prefixes that have)")
		}
		installs = append(installs, Install{prefix, filepath.Dir(found[0])})
	}
	return installs
}
