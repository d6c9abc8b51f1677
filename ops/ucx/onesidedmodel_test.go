package ucx

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// modelled is a region, and the bytes that it should hold once its connection is flushed.
type modelled struct {
	region ops.Ref[*region]
	buffer *ops.Buffer
	want   []byte
	stale  bool
}

// drawPieces gives pieces that overlap on neither side, of which the last may be out of range.
func drawPieces(t *rapid.T, local, remote int64) (pieces []ops.Piece, fit bool) {
	var l, r int64
	for range rapid.IntRange(0, 4).Draw(t, "pieces") {
		l, r = l+rapid.Int64Range(0, 3).Draw(t, "local gap"), r+rapid.Int64Range(0, 3).Draw(t, "remote gap")
		room := min(local-l, remote-r)
		size := max(0, rapid.SampledFrom([]int64{0, 1, room / 3, room / 2, room, room + 1}).Draw(t, "size"))
		if pieces = append(pieces, ops.Piece{Local: ops.Size(l), Remote: ops.Size(r), Size: ops.Size(size)}); size > room {
			return pieces, false
		}
		l, r = l+size, r+size
	}
	return pieces, true
}

func TestRegionsMatchTheModel(t *testing.T) {
	needUCX(t)
	shared, a := newDirect(t), openArgs{ErrorCallback: true, Bootstrap: socketBootstrap}
	client, server := do(shared, openOp, a).Self, do(shared, openOp, a).Self
	var conns []ops.Ref[*conn]
	for _, fresh := range []bool{false, true} {
		conns = append(conns, do(shared, connectOp, connectArgs{From: client, To: peerArg{Manager: ops.Some(server)}, Fresh: fresh}).Self)
	}
	sizes := rapid.SampledFrom([]int64{0, 1, 100, 9000, 300 << 10})
	rapid.Check(t, func(t *rapid.T) {
		d := newDirect(t)
		var regions []*modelled
		register := func(t *rapid.T) {
			b := d.buffer(sizes.Draw(t, "size")).Value
			r := do(d, registerOp, registerArgs{Manager: server, Buffer: b}).Self
			regions = append(regions, &modelled{region: r, buffer: b.Get(), want: bytes.Clone(host.Bytes(b.Get().Span))})
		}
		move := func(t *rapid.T) {
			m, local := rapid.SampledFrom(regions).Draw(t, "region"), d.buffer(sizes.Draw(t, "size")).Value
			pieces, fit := drawPieces(t, local.Get().Span.Size, int64(len(m.want)))
			args := putArgs{
				Conn: conns[rapid.IntRange(0, 1).Draw(t, "conn")], Local: local, Remote: ops.Ref[*remoteRegion]{Handle: m.region.Handle},
				Pieces: ops.Some(ops.Pieces{List: ops.Some(pieces)}), Wait: rapid.Bool().Draw(t, "wait"),
			}
			wantLocal, want := bytes.Clone(host.Bytes(local.Get().Span)), ops.OK
			if m.stale {
				want, pieces = ops.Stale, nil
			} else if !fit {
				want, pieces = ops.Invalid, nil
			}
			var err error
			if rapid.Bool().Draw(t, "gets") {
				_, err = try(d, getOp, getArgs(args))
				for _, p := range pieces {
					copy(wantLocal[p.Local:], m.want[p.Remote:p.Remote+p.Size])
				}
			} else {
				_, err = try(d, putOp, args)
				for _, p := range pieces {
					copy(m.want[p.Remote:], wantLocal[p.Local:p.Local+p.Size])
				}
			}
			do(d, waitOp, waitArgs{Conn: ops.Some(args.Conn)})
			do(d, flushOp, connArgs{args.Conn})
			if codeOf(err) != want || !bytes.Equal(host.Bytes(local.Get().Span), wantLocal) || !bytes.Equal(host.Bytes(m.buffer.Span), m.want) {
				t.Fatalf("got %v, want %s; or other bytes than the model has", err, want)
			}
		}
		register(t)
		t.Repeat(map[string]func(*rapid.T){
			"register": register, "move": move, "move again": move,
			"fence": func(*rapid.T) { do(d, fenceOp, managerArgs{client}) },
			"deregister": func(t *rapid.T) {
				if m := regions[0]; !m.stale {
					do(d, deregisterOp, deregisterArgs{Region: m.region})
					m.stale = true
				}
			},
		})
	})
}

// Those of one id arrive in order, and meet that id's receives in order, whichever came first.
func TestActiveMessagesMatchTheModel(t *testing.T) {
	needUCX(t)
	shared, a := newDirect(t), openArgs{ErrorCallback: true, Bootstrap: socketBootstrap}
	client, server := do(shared, openOp, a).Self, do(shared, openOp, a).Self
	out, _ := shared.link(client, server)
	ids, sizes := rapid.SampledFrom([]int64{0, 7, 65535}), rapid.SampledFrom([]int64{0, 1, 100, 9000, 300 << 10})
	rapid.Check(t, func(t *rapid.T) {
		d := newDirect(t)
		sends, receives := map[int64][]posted{}, map[int64][]posted{}
		match := func(id int64) {
			if len(sends[id]) > 0 && len(receives[id]) > 0 {
				checkDelivery(d, sends[id][0], receives[id][0])
				sends[id], receives[id] = sends[id][1:], receives[id][1:]
			}
		}
		receive := func(id, size int64) {
			p := posted{tag: uint64(id), buffer: d.buffer(size)}
			p.request = do(d, amRecvOp, amRecvArgs{Manager: server, ID: id, Buffer: p.buffer}).Self.Value
			receives[id] = append(receives[id], p)
			match(id)
		}
		t.Repeat(map[string]func(*rapid.T){
			"send": func(t *rapid.T) {
				p := posted{tag: uint64(ids.Draw(t, "id")), buffer: d.buffer(sizes.Draw(t, "size"))}
				p.request = do(d, amSendOp, amSendArgs{Conn: out, ID: int64(p.tag), Buffer: p.buffer}).Self
				sends[int64(p.tag)] = append(sends[int64(p.tag)], p)
				match(int64(p.tag))
			},
			"receive": func(t *rapid.T) { receive(ids.Draw(t, "id"), sizes.Draw(t, "size")) },
			"cancel": func(t *rapid.T) {
				id := ids.Draw(t, "id")
				if l := (lane{receives: receives[id]}); len(l.receives) > 0 {
					l.cancel(d, rapid.IntRange(0, len(l.receives)-1).Draw(t, "which"))
					receives[id] = l.receives
				}
			},
		})
		for _, pending := range receives {
			for l := (lane{receives: pending}); len(l.receives) > 0; {
				l.cancel(d, 0)
			}
		}
		for id := range sends {
			for receives[id] = nil; len(sends[id]) > 0; {
				receive(id, 300<<10)
			}
		}
	})
}
