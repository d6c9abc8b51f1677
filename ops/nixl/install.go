package nixl

import (
	"sync"

	native "scenariorunner/native/nixl"
	"scenariorunner/ops"
)

// declareInstall describes the worker's NIXL for the user's own code.
// A wheel serves as a prefix does, since it keeps the names of NIXL's own libraries.
func declareInstall(s ops.Settings) ops.Install {
	return ops.Install{
		Folder: native.NamedFolder(s.Flag("nixl")),
		Libraries: []string{
			"libnixl.so", "libnixl_capi.so", "libnixl_build.so", "libnixl_common.so", "libserdes.so", "libstream.so",
		},
		Mark: "Agent needs a non-empty name",
		Load: func() error {
			_, err := native.Load(s.Flag("nixl"), s.Flag("ucx"))
			return err
		},
		Default: sync.OnceValues(native.DefaultLibrary),
	}
}
