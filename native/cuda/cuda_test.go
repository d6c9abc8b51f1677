//go:build !cuda

package cuda

import (
	"errors"
	"testing"
	"testing/fstest"

	"scenariorunner/native/device"
)

func TestPresent(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		want  bool
	}{
		"nothing":                 {nil, false},
		"a GPU":                   {[]string{"dev/nvidiactl", "dev/nvidia3"}, true},
		"a driver without a GPU":  {[]string{"dev/nvidiactl", "dev/nvidia-uvm"}, false},
		"a container without one": {[]string{"proc/driver/nvidia/version"}, false},
		"WSL":                     {[]string{"dev/dxg", "usr/lib/wsl/lib/libcuda.so.1"}, true},
		"WSL with another's GPU":  {[]string{"dev/dxg", "usr/lib/wsl/lib/libd3d12.so"}, false},
	} {
		root := fstest.MapFS{}
		for _, file := range c.files {
			root[file] = &fstest.MapFile{}
		}
		if got := presentIn(root); got != c.want {
			t.Errorf("%s: present is %v", name, got)
		}
	}
}

func TestPlainBuildIsUnsupported(t *testing.T) {
	_, probeErr := Probe()
	_, openErr := Open(0)
	for _, err := range []error{probeErr, openErr} {
		if e, ok := errors.AsType[*device.Error](err); !ok || e.Class != device.Unsupported {
			t.Errorf("got %v, want an unsupported error", err)
		}
	}
}
