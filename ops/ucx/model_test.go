package ucx

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/host"
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// posted is a send or a receive as the model knows it.
type posted struct {
	request   ops.Ref[*request]
	tag, mask uint64
	buffer    ops.Opt[ops.Ref[*ops.Buffer]]
}

func (p posted) bytes() []byte { return host.Bytes(p.buffer.Value.Get().Span) }

func (p posted) matches(send posted) bool { return (p.tag^send.tag)&p.mask == 0 }

// lane models one direction of a connection: two queues, matched oldest first.
type lane struct {
	from, to        ops.Ref[*conn]
	sends, receives []posted
}

func (l *lane) send(d *direct, p posted) {
	p.request = do(d, sendOp, sendArgs{Conn: l.from, Tag: p.tag, Buffer: p.buffer}).Self
	// Once a later message is there, this one is too.
	from, to := l.from.Get(), l.to.Get()
	from.endpoint.Send(native.Data{}, benchTag(from.peerID, talkTag))
	ctx, cancel := stepContext(d)
	defer cancel()
	to.manager.worker.Receive(native.Data{}, benchTag(to.id, talkTag), ^uint64(0)).Wait(ctx)

	if i := slices.IndexFunc(l.receives, func(r posted) bool { return r.matches(p) }); i >= 0 {
		checkDelivery(d, p, l.receives[i])
		l.receives = slices.Delete(l.receives, i, i+1)
	} else {
		l.sends = append(l.sends, p)
	}
}

func (l *lane) receive(d *direct, p posted) {
	i, want := slices.IndexFunc(l.sends, p.matches), probeResult{}
	if i >= 0 {
		want = probeResult{Found: true, Length: int64(len(l.sends[i].bytes())), Tag: l.sends[i].tag}
	}
	if got := do(d, probeOp, probeArgs{Conn: l.to, Tag: p.tag, Mask: ops.Some(p.mask)}); got != want {
		d.Fatalf("probe gave %+v; want %+v", got, want)
	}
	p.request = do(d, recvOp, recvArgs{Conn: l.to, Tag: p.tag, Mask: ops.Some(p.mask), Buffer: p.buffer}).Self.Value
	if i >= 0 {
		checkDelivery(d, l.sends[i], p)
		l.sends = slices.Delete(l.sends, i, i+1)
	} else {
		l.receives = append(l.receives, p)
	}
}

func (l *lane) cancel(d *direct, i int) {
	r := l.receives[i].request
	if do(d, testOp, requestArgs{r}).Done {
		d.Fatalf("%v ended without a message", r.Get())
	}
	do(d, cancelOp, requestArgs{r})
	if _, err := try(d, waitOp, waitArgs{Request: ops.Some(r)}); codeOf(err) != ops.Canceled {
		d.Fatalf("a cancelled receive gave %v", err)
	}
	l.receives = slices.Delete(l.receives, i, i+1)
}

func checkDelivery(d *direct, send, receive posted) {
	got, err := try(d, waitOp, waitArgs{Request: ops.Some(receive.request)})
	sent := send.bytes()
	if len(sent) > len(receive.bytes()) {
		if codeOf(err) != ops.Truncated {
			d.Fatalf("%d bytes into %d gave %v", len(sent), len(receive.bytes()), err)
		}
	} else if err != nil || got.Length.Value != int64(len(sent)) || got.Tag.Value != send.tag || !bytes.HasPrefix(receive.bytes(), sent) {
		d.Fatalf("%d bytes with tag %#x came as %+v, %v, or with other contents", len(sent), send.tag, got, err)
	}
	do(d, waitOp, waitArgs{Request: ops.Some(send.request)})
}

func TestMessagesMatchTheModel(t *testing.T) {
	needUCX(t)
	shared, a := newDirect(t), openArgs{ErrorCallback: true, Bootstrap: socketBootstrap}
	hub, peers := do(shared, openOp, a).Self, []ops.Ref[*manager]{do(shared, openOp, a).Self, do(shared, openOp, a).Self}
	tags := rapid.SampledFrom([]uint64{0, 1, 0x11, 1 << 31, 1<<32 - 1})
	masks := rapid.SampledFrom([]uint64{1<<32 - 1, 0, 0xf})
	sizes := rapid.SampledFrom([]int64{0, 1, 8, 100, 9000, 300 << 10})

	rapid.Check(t, func(t *rapid.T) {
		d := newDirect(t)
		var lanes []*lane
		for _, peer := range peers {
			out, back := d.link(peer, hub)
			lanes = append(lanes, &lane{from: out, to: back}, &lane{from: back, to: out})
		}
		pick := func(t *rapid.T) *lane { return lanes[rapid.IntRange(0, len(lanes)-1).Draw(t, "lane")] }
		draw := func(t *rapid.T) posted {
			return posted{tag: tags.Draw(t, "tag"), mask: masks.Draw(t, "mask"), buffer: d.buffer(sizes.Draw(t, "size"))}
		}
		t.Repeat(map[string]func(*rapid.T){
			"send":    func(t *rapid.T) { pick(t).send(d, draw(t)) },
			"receive": func(t *rapid.T) { pick(t).receive(d, draw(t)) },
			"cancel": func(t *rapid.T) {
				if l := pick(t); len(l.receives) > 0 {
					l.cancel(d, rapid.IntRange(0, len(l.receives)-1).Draw(t, "which"))
				}
			},
		})
		for _, l := range lanes {
			for len(l.receives) > 0 {
				l.cancel(d, 0)
			}
			for len(l.sends) > 0 {
				l.receive(d, posted{buffer: d.buffer(int64(len(l.sends[0].bytes())))})
			}
		}
	})
}
