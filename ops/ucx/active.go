package ucx

import (
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// unsignedMark marks an active message whose value is above the largest int64, as [unsignedBit] does in a tag.
const unsignedMark = 1

type amSendArgs struct {
	Conn   ops.Ref[*conn]                `arg:"conn" is:"channel" help:"The connection to send on."`
	ID     int64                         `arg:"id" max:"65535" is:"sends" help:"The id of its handler."`
	Buffer ops.Opt[ops.Ref[*ops.Buffer]] `arg:"buffer" either:"buffer" is:"read" help:"The bytes to send. It is busy until the request ends."`
	Value  ops.Opt[ops.Number]           `arg:"value" either:"value" help:"A whole number to send as 8 bytes, from 0 to 0xffffffffffffffff."`
	Wait   bool                          `arg:"wait" default:"false" help:"Whether to wait until the send ends, which for a large one is when the peer receives it."`
}

var amSendOp = &ops.Spec[amSendArgs, sendResult]{
	Name:   "ucx.am_send",
	Help:   "Posts an active message and goes on, as ucx.send does a tagged one.",
	Notes:  "UCX chooses between eager and rendezvous by its size.",
	Uses:   usesUCX,
	Needs:  needsActiveMessages,
	Waits:  true,
	Traits: func(args amSendArgs) ops.Traits { return ops.Traits{Posts: !args.Wait} },
	Check: func(args amSendArgs) error {
		_, err := wholeValue(args.Value.Value)
		return err
	},
	Run: runAMSend,
}

func runAMSend(c ops.Call, args amSendArgs) (sendResult, error) {
	value, err := wholeValue(args.Value.Value)
	if err != nil {
		return sendResult{}, err
	}
	k := args.Conn.Get()
	label := native.Label{ID: uint16(args.ID)}
	if signOf(value) != 0 && !k.manager.raw() {
		label.Mark = unsignedMark
	}
	r := &request{verb: sendingActive, manager: k.manager, conn: k, pattern: pattern{tag: k.manager.tagOf(label)}}
	data := r.attachData(args.Buffer, nil, value)
	return r.send(c, args.Wait, func() *native.Request { return k.endpoint.SendActive(data, label) })
}

// tagOf turns an active message's label into a tag, so that requests treat both kinds of message alike.
func (m *manager) tagOf(l native.Label) wireTag {
	if l.Mark == unsignedMark && !m.raw() {
		return wireTag(l.ID) | unsignedBit
	}
	return wireTag(l.ID)
}

type amRecvArgs struct {
	Manager ops.Ref[*manager]             `arg:"manager" is:"channel" help:"The manager that receives."`
	ID      int64                         `arg:"id" max:"65535" is:"receives" help:"The id to match."`
	Buffer  ops.Opt[ops.Ref[*ops.Buffer]] `arg:"buffer" is:"written" help:"Where the bytes go. Without it, the message is a value."`
	Wait    bool                          `arg:"wait" default:"true" help:"With false, the step only posts the receive, and gives a request."`
}

var amRecvOp = &ops.Spec[amRecvArgs, recvResult]{
	Name: "ucx.am_recv",
	Help: "Receives a manager's next active message with an id, from any peer.",
	Notes: "A message that comes first is kept for it. Lengths and timeouts are as for ucx.recv, " +
		"and the result's tag is the id.",
	Uses:   usesUCX,
	Needs:  needsActiveMessages,
	Waits:  true,
	Traits: func(a amRecvArgs) ops.Traits { return receiveTraits(a.Wait, a.Buffer.Set) },
	Run: func(c ops.Call, a amRecvArgs) (recvResult, error) {
		m := a.Manager.Get()
		r := &request{verb: receivingActive, manager: m, pattern: pattern{tag: wireTag(a.ID)}}
		data := r.attachData(a.Buffer, nil, 0)
		return r.receive(c, a.Wait, func() *native.Request { return m.worker.ReceiveActive(data, uint16(a.ID)) })
	},
}
