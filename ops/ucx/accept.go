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
	Notes: "Messages on a connection that this manager has closed are dropped. " +
		"With bootstrap: raw and no tag, it gives the next peer that connects; " +
		"with a tag the manager must have one peer, as UCX does not say who sent a message.",
	Waits: true,
	Traits: func(args acceptArgs) ops.Traits {
		if !args.Tag.Set {
			return ops.Traits{Omits: []string{"length", "tag", "value"}}
		}
		return ops.Traits{Omits: omitValue(args.Buffer.Set)}
	},
	Foresee:  func(args acceptArgs) ops.Resource { return foreseenConn(args.Manager) },
	Precheck: acceptArgs.checkTag,
	Run:      runAccept,
}

func runAccept(c ops.Call, args acceptArgs) (acceptResult, error) {
	if err := args.checkTag(); err != nil {
		return acceptResult{}, err
	}
	sender, err := args.awaitPeer(c)
	if err != nil {
		return acceptResult{}, err
	}
	var got recvResult
	if args.Tag.Set {
		wanted := sender.inbound(args.Tag.Value, args.Mask)
		got, err = sender.receive(c, wanted, recvArgs{Buffer: args.Buffer, Wait: true})
		if err != nil {
			return acceptResult{}, err
		}
	}
	sender.unclaimed = false
	return acceptResult{
		Self:   sender.hold(c),
		ID:     int64(sender.id),
		Length: got.Length.Value,
		Tag:    got.Tag.Value,
		Value:  got.Value,
	}, nil
}

func (a acceptArgs) checkTag() error {
	m := a.Manager.Get()
	if m != nil && !m.raw() && !a.Tag.Set {
		return ops.Mistakef("", "it needs tag, unless the manager has bootstrap: raw")
	}
	return m.checkTag(a.Tag.Value, a.Mask)
}

// awaitPeer waits for the connection that the step is to give.
func (a acceptArgs) awaitPeer(c ops.Call) (*conn, error) {
	m := a.Manager.Get()
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	wanted := m.userPattern(a.Tag.Value, a.Mask)
	switch {
	case !m.raw():
		return m.nextSender(ctx, wanted)
	case a.Tag.Set:
		return m.soleSender(ctx, wanted)
	default:
		return m.awaitConn(ctx, func(k *conn) bool { return k.unclaimed })
	}
}

// nextSender waits for a matching message on an open connection, and leaves the message unreceived.
// It drops earlier matching messages on closed connections, so that they touch no buffer.
func (m *manager) nextSender(ctx context.Context, wanted pattern) (*conn, error) {
	for {
		message, found := m.worker.AwaitMessage(ctx, uint64(wanted.tag), uint64(wanted.mask|benchBit))
		if !found {
			return nil, m.timeout(m.show(wanted)+" from any peer", nil, nil)
		}
		id := wireTag(message.Tag).conn()
		if sender := m.newest(func(k *conn) bool { return k.id == id }); sender != nil {
			return sender, nil
		}
		// A receive with no room drops the message.
		m.worker.Receive(native.Data{Bytes: []byte{}}, message.Tag, exactMask)
	}
}
