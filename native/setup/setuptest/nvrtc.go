package setuptest

import "os"

// NVRTC is [UseUCX] for the NVRTC of `make nvrtc`, and RUNNER_NVRTC. It gives that variable's value.
func NVRTC() string {
	use("RUNNER_NVRTC", ".deps/conda/nvrtc")
	return os.Getenv("RUNNER_NVRTC")
}
