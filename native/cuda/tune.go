//go:build cuda

package cuda

import (
	"os"
	"strconv"
)

func tune(name string, fallback int64) int64 {
	if n, err := strconv.ParseInt(os.Getenv("TUNE_"+name), 10, 64); err == nil {
		return n
	}
	return fallback
}
