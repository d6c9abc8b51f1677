package ucx

import (
	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

// unsignedMark is to an active message what unsignedBit is to a tagged one.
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
	Traits: func(a amSendArgs) ops.Traits { return ops.Traits{Posts: !a.Wait} },
	Check: func(a amSendArgs) error {
		_, err := wholeValue(a.Value.Value)
		return err
	},
	Run: func(c ops.Call, a amSendArgs) (sendResult, error) {
		value, err := wholeValue(a.Value.Value)
		if err != nil {
			return sendResult{}, err
		}
		k, label := a.Conn.Get(), native.Label{ID: uint16(a.ID)}
		if signOf(value) != 0 && !k.manager.raw() {
			label.Mark = unsignedMark
		}
		r := &request{verb: sendingActive, manager: k.manager, conn: k, pattern: pattern{tag: k.manager.tagOf(label)}}
		data := r.carry(a.Buffer, nil, value)
		if err := r.run(c, a.Wait, func() *native.Request { return k.endpoint.SendActive(data, label) }); err != nil {
			return sendResult{}, err
		}
		return sendResult{Self: r.hold(c)}, nil
	},
}

// tagOf gives the tag that says the same as a label.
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
		data := r.carry(a.Buffer, nil, 0)
		return r.receive(c, a.Wait, func() *native.Request { return m.worker.ReceiveActive(data, uint16(a.ID)) })
	},
}
