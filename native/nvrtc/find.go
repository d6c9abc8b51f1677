package nvrtc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"scenariorunner/native/dl"
)

// ErrNotFound means that the machine has no NVRTC.
var ErrNotFound = errors.New("it needs NVRTC (name a CUDA toolkit with --nvrtc, " +
	"or pip install --target DIR nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12, " +
	"then give --nvrtc DIR/nvidia/cuda_nvrtc)")

// libraryPattern matches the versions of NVRTC that serve.
const libraryPattern = "libnvrtc.so.1[23]"

// Open loads the NVRTC under a prefix. For "" it takes the first of: the NVRTC
// that make has set up for this program, a CUDA toolkit's, and the system's.
func Open(prefix string) (*Compiler, error) {
	if prefix != "" {
		return openUnder(prefix)
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	root := filepath.Dir(filepath.Dir(executable))
	prefixes := []string{
		root + "/lib/runner/nvrtc",
		root + "/.deps/conda/nvrtc",
		os.Getenv("CUDA_HOME"),
		os.Getenv("CUDA_PATH"),
		"/usr/local/cuda",
		"/opt/cuda",
	}
	for _, prefix := range prefixes {
		if prefix != "" && find(prefix, libraryPattern) != "" {
			return openUnder(prefix)
		}
	}
	for _, name := range []string{"libnvrtc.so.12", "libnvrtc.so.13"} {
		if compiler, err := load(name); !errors.Is(err, dl.ErrNotFound) {
			return compiler, err
		}
	}
	return nil, ErrNotFound
}

func openUnder(prefix string) (*Compiler, error) {
	path := find(prefix, libraryPattern)
	if path == "" {
		return nil, fmt.Errorf("%s holds no libnvrtc.so.12 or .13", prefix)
	}
	// NVRTC opens its built-in library by name, and not every build of NVRTC looks beside itself.
	if builtins := find(prefix, "libnvrtc-builtins.so.1[23].*"); builtins != "" {
		if _, err := dl.Open(builtins); err != nil {
			return nil, err
		}
	}
	return load(path)
}

func load(name string) (*Compiler, error) {
	library, err := dl.Open(name)
	if err != nil {
		return nil, err
	}
	return newCompiler(library)
}

// find gives the path of a library under a prefix, or "".
func find(prefix, pattern string) string {
	for _, folder := range []string{"lib64", "lib", "lib/*-linux-gnu", "targets/*/lib"} {
		if found, _ := fs.Glob(os.DirFS(prefix), folder+"/"+pattern); found != nil {
			return filepath.Join(prefix, found[0])
		}
	}
	return ""
}

// headersNear gives the folder of CUDA's headers that goes with a library, in a toolkit, a wheel or a Debian system.
func headersNear(library string) string {
	library, _ = filepath.EvalSymlinks(library)
	for _, way := range []string{"../include", "../../cuda_runtime/include", "../../include"} {
		folder := filepath.Join(filepath.Dir(library), way)
		if _, err := os.Stat(folder + "/cuda_fp16.h"); err == nil {
			return folder
		}
	}
	return ""
}
