package ucx

import (
	"io/fs"
	"os"
	"path/filepath"

	"scenariorunner/native/dl"
)

// loadProviders loads rdma-core's drivers for RDMA devices, if they lie beside libucp, as they do in a release.
//
// libibverbs reads the names of its drivers from /etc/libibverbs.d, which a machine without rdma-core lacks.
// A driver that is already loaded needs no such file.
func loadProviders(folder string) error {
	providers, _ := fs.Glob(os.DirFS(folder), "lib*-rdmav*.so") // The pattern is well formed.
	if len(providers) == 0 || len(RDMAPorts()) == 0 {
		return nil
	}
	// The drivers must bind to this libibverbs, and not to the system's.
	for _, name := range append([]string{"libibverbs.so.1"}, providers...) {
		if _, err := dl.Open(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}
