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
	"or pip install --target DIR nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 " +
	"nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12, then give --nvrtc DIR/nvidia/cuda_nvrtc)")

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

// headersNear gives the folders of CUDA's headers that go with a library, in a toolkit, a wheel or a Debian system.
func headersNear(library string) []string {
	library, _ = filepath.EvalSymlinks(library)
	for _, way := range []string{"../include", "../../cuda_runtime/include", "../../include"} {
		folder := filepath.Join(filepath.Dir(library), way)
		if _, err := os.Stat(folder + "/cuda_fp16.h"); err != nil {
			continue
		}
		// CUDA 13 keeps libcu++ and CUB in a folder of their own. CUDA 12's wheels
		// keep those in one further package, and the headers of crt/ in another.
		folders := []string{folder}
		for _, further := range []string{"cccl", "../../cuda_cccl/include", "../../cuda_nvcc/include"} {
			further = filepath.Join(folder, further)
			if _, err := os.Stat(further); err == nil {
				folders = append(folders, further)
			}
		}
		return folders
	}
	return nil
}
