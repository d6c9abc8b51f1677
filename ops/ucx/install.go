package ucx

import (
	"sync"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// declareInstall describes the worker's UCX for the user's own code.
func declareInstall(s ops.Settings) ops.Install {
	prefix := s.Flag(backendName)
	return ops.Install{
		Folder:    native.NamedFolder(prefix),
		Libraries: []string{"libucp.so.0", "libuct.so.0", "libucs.so.0", "libucm.so.0", "libucs_signal.so.0"},
		Mark:      "UCP API version is incompatible: required >= %d.%d, actual %s",
		Symbol:    "ucs_global_opts",
		Load: func() error {
			_, err := native.Version(prefix)
			return err
		},
		Default: sync.OnceValues(native.DefaultLibrary),
	}
}
