package gdr

import (
	"scenariorunner/native/gdr"
	"scenariorunner/ops"
)

// conn is an open GDRCopy. Its pins, mappings and blocks live within it.
type conn struct{ native gdr.Conn }

func (*conn) Kind() ops.Kind { return "gdr" }

func (g *conn) Release() error { return withCode(g.native.Close()) }

type openResult struct {
	Self         ops.Ref[*conn] `result:"self" help:"The open library."`
	Backend      string         `result:"backend" help:"real for a GDRCopy library, or else emulated."`
	LibraryMajor int64          `result:"library_major" help:"The library's major version."`
	LibraryMinor int64          `result:"library_minor" help:"The library's minor version."`
	DriverMajor  int64          `result:"driver_major" help:"The kernel module's major version, or 0 in dma-buf mode."`
	DriverMinor  int64          `result:"driver_minor" help:"The kernel module's minor version, or 0 in dma-buf mode."`
	DMABuf       bool           `result:"dma_buf" help:"Whether the library maps through the CUDA driver's dma-buf, with no kernel module of its own."`
}

var openOp = &ops.Spec[ops.None, openResult]{
	Name: "gdr.open",
	Help: "Opens GDRCopy: the library or its emulation, as --gdr says.",
	Uses: usesGDR,
	Run: func(c ops.Call, _ ops.None) (openResult, error) {
		native, backend, err := connect(c)
		if err != nil {
			return openResult{}, err
		}
		markEmulation(c)
		about := native.About()
		return openResult{
			Self:         ops.Hold(c, &conn{native}, ops.Lifetime{}),
			Backend:      backend,
			DMABuf:       about.DMABuf,
			LibraryMajor: int64(about.Library.Major),
			LibraryMinor: int64(about.Library.Minor),
			DriverMajor:  int64(about.Driver.Major),
			DriverMinor:  int64(about.Driver.Minor),
		}, nil
	},
}

// connect opens the library or its emulation, and says which of them it is.
func connect(c ops.Call) (native gdr.Conn, backend string, err error) {
	dev, err := c.Device()
	if err != nil {
		return nil, "", err
	}
	if emulates(c.Settings()) {
		return gdr.Emulate(dev), ops.Emulated, nil
	}
	native, err = gdr.Open(c.Settings().Flag(libraryFlag), dev)
	if err != nil {
		return nil, "", ops.Lackingf("%v", err)
	}
	return native, ops.Real, nil
}

type closeArgs struct {
	GDR ops.Ref[*conn] `arg:"gdr" is:"released" help:"The library, from gdr.open."`
}

var closeOp = &ops.Spec[closeArgs, ops.None]{
	Name: "gdr.close",
	Help: "Releases the remaining mappings, pins and blocks, and closes GDRCopy.",
	Uses: usesGDR,
	Run: func(c ops.Call, args closeArgs) (ops.None, error) {
		return ops.None{}, c.Release(args.GDR.Get())
	},
}
