package gdr

import (
	"scenariorunner/native/gdr"
	"scenariorunner/ops"
)

// pin is device memory that GDRCopy has pinned. It keeps its buffer busy.
type pin struct {
	native gdr.Pin
	conn   *conn
	buffer *ops.Buffer
}

func (*pin) Kind() ops.Kind { return "pin" }

func (p *pin) Release() error { return withCode(p.native.Unpin()) }

func (g *conn) pin(b *ops.Buffer) (*pin, error) {
	native, err := g.native.Pin(b.Span)
	if err != nil {
		return nil, withCode(err)
	}
	return &pin{native: native, conn: g, buffer: b}, nil
}

type pinArgs struct {
	GDR    ops.Ref[*conn]       `arg:"gdr" is:"parent,read" help:"The library, from gdr.open."`
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"shared,read" help:"The device memory to pin. It cannot be freed until it is unpinned."`
}

type pinResult struct {
	Self ops.Ref[*pin] `result:"self" help:"The pin."`
}

var pinOp = &ops.Spec[pinArgs, pinResult]{
	Name: "gdr.pin",
	Help: "Pins a buffer's device memory, so that it can be mapped.",
	Notes: "The pin is rounded out to whole pages. Any alignment can be pinned, but only a range that starts on a " +
		"page can be mapped. An empty buffer, host memory and managed memory are `invalid`, and async memory is " +
		"`unsupported`. If the BAR1 window is full, the step fails with `no_memory`.",
	Uses: usesGDR,
	Run: func(c ops.Call, args pinArgs) (pinResult, error) {
		p, err := args.GDR.Get().pin(args.Buffer.Get())
		if err != nil {
			return pinResult{}, err
		}
		lifetime := ops.Lifetime{Within: p.conn, Uses: []ops.Resource{p.buffer}}
		return pinResult{Self: ops.Hold(c, p, lifetime)}, nil
	},
}

type unpinArgs struct {
	Pin ops.Ref[*pin] `arg:"pin" is:"released" help:"The pin to release."`
}

var unpinOp = &ops.Spec[unpinArgs, ops.None]{
	Name:  "gdr.unpin",
	Help:  "Unpins device memory.",
	Notes: "A pin that is still mapped is `busy`.",
	Uses:  usesGDR,
	Run: func(c ops.Call, args unpinArgs) (ops.None, error) {
		return ops.None{}, c.Release(args.Pin.Get())
	},
}

type infoArgs struct {
	Pin ops.Ref[*pin] `arg:"pin" is:"read" help:"The pin to ask about."`
}

type infoResult struct {
	VA       int64 `result:"va" help:"The device address of the first pinned page."`
	Size     int64 `result:"size" help:"The bytes in the pinned pages."`
	PageSize int64 `result:"page_size" help:"The bytes in a page: 64 KiB, or the host's page size in dma-buf mode."`
	Mapped   bool  `result:"mapped" help:"Whether the pin is mapped now."`
	WC       bool  `result:"wc" help:"Whether it is mapped write-combining, as it is over PCIe."`
	Cached   bool  `result:"cached" help:"Whether it is mapped cached, as it is on a coherent machine such as Grace Hopper."`
	Uncached bool  `result:"uncached" help:"Whether it is mapped uncached, as it is on BlueField-3."`
}

var infoOp = &ops.Spec[infoArgs, infoResult]{
	Name: "gdr.info",
	Help: "Gives the library's information about a pin.",
	Uses: usesGDR,
	Run: func(_ ops.Call, args infoArgs) (infoResult, error) {
		info, err := args.Pin.Get().native.Info()
		return infoResult{
			VA:       int64(info.Address),
			Size:     info.Size,
			PageSize: info.PageSize,
			Mapped:   info.Mapped,
			WC:       info.WriteCombining,
			Cached:   info.Cached,
			Uncached: info.Uncached,
		}, withCode(err)
	},
}
