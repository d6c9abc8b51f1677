package backends

import (
	"errors"
	"path/filepath"
	"strings"

	"scenariorunner/ops"
)

// CompilerFlags gives the flags with which cc builds a program against the survey's install, and has it load that.
func (v *Survey) CompilerFlags() ([]string, error) {
	h, err := v.Host(Needs{platform: ops.NeedUCX})
	if err != nil {
		return nil, err
	} else if h.UCXPath == "" {
		return nil, errors.New("no UCX was found")
	}
	libraries := filepath.Dir(h.UCXPath)
	prefix := filepath.Dir(libraries)
	if strings.Contains(filepath.Base(libraries), "-linux-") {
		prefix = filepath.Dir(prefix)
	}
	// Unlike a RUNPATH, an RPATH also serves for what libucp itself needs.
	return []string{"-I" + filepath.Join(prefix, "include"), "-L" + libraries, "-Wl,--disable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", libraries}, nil
}
