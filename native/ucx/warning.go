package ucx

import (
	"fmt"
	"os"
)

// Warnf prints a warning in the form of UCX's own warnings, so that it reaches the case as they do.
func Warnf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "runner UCX  WARN  %s\n", fmt.Sprintf(format, args...))
}
