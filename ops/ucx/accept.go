package ucx

import (
	"context"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

type acceptArgs struct {
	Manager ops.Ref[*manager]             `arg:"manager" is:"parent,channel" help:"The manager that receives."`
	Tag     ops.Opt[uint64]               `arg:"tag" is:"receives" help:"The tag to match, of 32 bits. With bootstrap: raw it has 64, and may be left out."`
	Mask    ops.Opt[uint64]               `arg:"mask" with:"tag" is:"mask" help:"The bits of the tag that must agree: 0 matches any message. The default is all."`
	Buffer  ops.Opt[ops.Ref[*ops.Buffer]] `arg:"buffer" with:"tag" is:"written" help:"Where the bytes go. Without it, the message is a value."`
}

type acceptResult struct {
	Self   ops.Ref[*conn]      `result:"self" help:"The connection that the message came on."`
	ID     int64               `result:"id" help:"Its number within the manager: the same for the same peer."`
	Length int64               `result:"length" help:"The message's length in bytes."`
	Tag    uint64              `result:"tag" help:"The tag that it was sent with."`
	Value  ops.Opt[ops.Number] `result:"value" help:"The number in it, where no buffer was given."`
}

var acceptOp = &ops.Spec[acceptArgs, acceptResult]{
	Name: "ucx.accept",
	Help: "Receives the next message with a tag from any peer, and gives the connection that it came on.",
	Notes: "Messages on a connection that this manager has closed are dropped. With bootstrap: raw and no tag, it gives the " +
		"next peer that connects; with a tag the manager must have one peer, as UCX does not say who sent a message.",
	Waits: true,
	Traits: func(a acceptArgs) ops.Traits {
		if !a.Tag.Set {
			return ops.Traits{Omits: []string{"length", "tag", "value"}}
		}
		return ops.Traits{Omits: omitValue(a.Buffer.Set)}
	},
	Foresee:  func(a acceptArgs) ops.Resource { return foreseenConn(a.Manager) },
	Precheck: acceptArgs.checkTag,
	Run: func(c ops.Call, a acceptArgs) (acceptResult, error) {
		if err := a.checkTag(); err != nil {
			return acceptResult{}, err
		}
		k, err := a.peer(c)
		var got recvResult
		if err == nil && a.Tag.Set {
			got, err = k.receive(c, k.inbound(a.Tag.Value, a.Mask), recvArgs{Buffer: a.Buffer, Wait: true})
		}
		if err != nil {
			return acceptResult{}, err
		}
		k.unclaimed = false
		return acceptResult{Self: k.hold(c), ID: int64(k.id), Length: got.Length.Value, Tag: got.Tag.Value, Value: got.Value}, nil
	},
}

func (a acceptArgs) checkTag() error {
	m := a.Manager.Get()
	if m != nil && !m.raw() && !a.Tag.Set {
		return ops.Mistakef("", "it needs tag, unless the manager has bootstrap: raw")
	}
	return m.checkTag(a.Tag.Value, a.Mask)
}

// peer waits for the connection that the step is to give.
func (a acceptArgs) peer(c ops.Call) (*conn, error) {
	m := a.Manager.Get()
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	switch p := (pattern{wireTag(a.Tag.Value), wireTag(a.Mask.Or(m.wholeMask()))}); {
	case !m.raw():
		return m.nextSender(ctx, p)
	case a.Tag.Set:
		return m.soleSender(ctx, p)
	}
	return m.awaitConn(ctx, func(k *conn) bool { return k.unclaimed })
}

// nextSender waits for a message that matches on an open connection, and leaves it
// there. Those before it on closed connections are dropped, and touch no buffer.
func (m *manager) nextSender(ctx context.Context, p pattern) (*conn, error) {
	for {
		message, found := m.worker.AwaitMessage(ctx, uint64(p.tag), uint64(p.mask|benchBit))
		if !found {
			return nil, m.timeout(m.show(p)+" from any peer", nil, nil)
		}
		if k := m.newest(func(k *conn) bool { return k.id == wireTag(message.Tag).conn() }); k != nil {
			return k, nil
		}
		m.worker.Receive(native.Data{Bytes: []byte{}}, message.Tag, ^uint64(0))
	}
}
