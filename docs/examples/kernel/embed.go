// Package kernel lets `make bench` carry this example's kernel.
package kernel

import _ "embed"

// PTX is columns.ptx.
//
//go:embed columns.ptx
var PTX string
