package ucx

import (
	"fmt"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
)

type sendArgs struct {
	Conn    ops.Ref[*conn]                  `arg:"conn" is:"channel" help:"The connection to send on."`
	Tag     uint64                          `arg:"tag" is:"sends" help:"The message's tag, of 32 bits, or 64 with bootstrap: raw."`
	Buffer  ops.Opt[ops.Ref[*ops.Buffer]]   `arg:"buffer" either:"buffer" is:"read" help:"The bytes to send. It is busy until the request ends."`
	Buffers ops.Opt[[]ops.Ref[*ops.Buffer]] `arg:"buffers" either:"buffers" is:"read" help:"Several buffers in one kind of memory, whose bytes go as one iov message."`
	Value   ops.Opt[ops.Number]             `arg:"value" either:"value" help:"A whole number to send as 8 bytes, from 0 to 0xffffffffffffffff."`
	Wait    bool                            `arg:"wait" default:"false" help:"Whether to wait until the send ends, which for a large one is when the peer receives it."`
	Sync    bool                            `arg:"sync" default:"false" is:"setup" help:"With true, even a small send ends only once a receive has matched it."`
}

type sendResult struct {
	Self ops.Ref[*request] `result:"self" help:"The request."`
}

var sendOp = &ops.Spec[sendArgs, sendResult]{
	Name: "ucx.send",
	Help: "Posts a tagged message and goes on, so that a later step can receive it at any size.",
	Notes: "A request whose end no step has seen is waited for when the case ends, " +
		"and its failure fails the case here.",
	Waits:  true,
	Traits: func(args sendArgs) ops.Traits { return ops.Traits{Posts: !args.Wait} },
	Check: func(args sendArgs) error {
		if _, err := wholeValue(args.Value.Value); err != nil {
			return err
		}
		return checkVector(args.Buffers)
	},
	Precheck: sendArgs.checkTag,
	Run:      runSend,
}

func runSend(c ops.Call, args sendArgs) (sendResult, error) {
	value, err := wholeValue(args.Value.Value)
	if err != nil {
		return sendResult{}, err
	}
	if err := args.checkTag(); err != nil {
		return sendResult{}, err
	}
	k := args.Conn.Get()
	send := k.endpoint.Send
	if args.Sync {
		send = k.endpoint.SendSync
	}
	tag := k.outbound(args.Tag, value)
	r := &request{verb: sending, manager: k.manager, conn: k, pattern: pattern{tag: tag, mask: wireTag(exactMask)}}
	data := r.attachData(args.Buffer, args.Buffers.Value, value)
	return r.send(c, args.Wait, func() *native.Request { return send(data, uint64(tag)) })
}

// send is [request.run] for a tagged or an active send. It gives the step's result.
func (r *request) send(c ops.Call, waits bool, post func() *native.Request) (sendResult, error) {
	if err := r.run(c, waits, post); err != nil {
		return sendResult{}, err
	}
	return sendResult{Self: r.hold(c)}, nil
}

func (a sendArgs) checkTag() error { return a.Conn.Get().checkTag(a.Tag, ops.Opt[uint64]{}) }

func checkVector(buffers ops.Opt[[]ops.Ref[*ops.Buffer]]) error {
	if buffers.Set && len(buffers.Value) == 0 {
		return ops.Mistakef("buffers", "the list is empty (an empty message takes a buffer of size 0)")
	}
	return nil
}

type recvArgs struct {
	Conn    ops.Ref[*conn]                  `arg:"conn" is:"channel" help:"The connection to receive on. No other's messages match, but with bootstrap: raw."`
	Tag     uint64                          `arg:"tag" is:"receives" help:"The tag to match, of 32 bits, or 64 with bootstrap: raw."`
	Mask    ops.Opt[uint64]                 `arg:"mask" is:"mask" help:"The bits of the tag that must agree: 0 matches any message. The default is all."`
	Buffer  ops.Opt[ops.Ref[*ops.Buffer]]   `arg:"buffer" is:"written" help:"Where the bytes go. Without it, the message is a value."`
	Buffers ops.Opt[[]ops.Ref[*ops.Buffer]] `arg:"buffers" is:"written" help:"In place of buffer: several in one kind of memory, which one iov message fills in turn."`
	Wait    bool                            `arg:"wait" default:"true" help:"With false, the step only posts the receive, and gives a request."`
}

type recvResult struct {
	Self   ops.Opt[ops.Ref[*request]] `result:"self" help:"The request, with wait: false."`
	Length ops.Opt[int64]             `result:"length" help:"The message's length in bytes."`
	Tag    ops.Opt[uint64]            `result:"tag" help:"The tag that it was sent with."`
	Value  ops.Opt[ops.Number]        `result:"value" help:"The number in it, where no buffer was given."`
}

var recvOp = &ops.Spec[recvArgs, recvResult]{
	Name: "ucx.recv",
	Help: "Receives a connection's next message with a matching tag.",
	Notes: "A shorter message leaves the rest of the buffer as it was. A longer one is truncated, and is gone. " +
		"A receive stays posted when its peer dies; if the step times out, it is cancelled.",
	Waits:  true,
	Traits: func(a recvArgs) ops.Traits { return receiveTraits(a.Wait, a.Buffer.Set || a.Buffers.Set) },
	Check: func(a recvArgs) error {
		if a.Buffer.Set && a.Buffers.Set {
			return ops.Mistakef("buffers", "give buffer or buffers, not both")
		}
		return checkVector(a.Buffers)
	},
	Precheck: recvArgs.checkTag,
	Run: func(c ops.Call, a recvArgs) (recvResult, error) {
		if err := a.checkTag(); err != nil {
			return recvResult{}, err
		}
		k := a.Conn.Get()
		return k.receive(c, k.inbound(a.Tag, a.Mask), a)
	},
}

func (a recvArgs) checkTag() error { return a.Conn.Get().checkTag(a.Tag, a.Mask) }

func receiveTraits(waits, hasBuffer bool) ops.Traits {
	if !waits {
		return ops.Traits{Posts: true, Omits: []string{"length", "tag", "value"}}
	}
	return ops.Traits{Omits: append(omitValue(hasBuffer), "self")}
}

// receive takes a message that matches, into the buffers of the arguments.
func (k *conn) receive(c ops.Call, wanted pattern, args recvArgs) (recvResult, error) {
	r := &request{verb: receiving, manager: k.manager, conn: k, pattern: wanted}
	data := r.attachData(args.Buffer, args.Buffers.Value, 0)
	return r.receive(c, args.Wait, func() *native.Request {
		return k.manager.worker.Receive(data, uint64(wanted.tag), uint64(wanted.mask))
	})
}

// receive is [request.run] for a tagged or an active receive. It gives the step's result.
func (r *request) receive(c ops.Call, waits bool, post func() *native.Request) (recvResult, error) {
	if err := r.run(c, waits, post); err != nil {
		return recvResult{}, err
	}
	if !waits {
		return recvResult{Self: ops.Some(r.hold(c))}, nil
	}
	got := r.result()
	return recvResult{Length: got.Length, Tag: got.Tag, Value: got.Value}, nil
}

// omitValue names the result that a receive into a buffer lacks.
func omitValue(hasBuffer bool) []string {
	if hasBuffer {
		return []string{"value"}
	}
	return nil
}

type probeArgs struct {
	Conn ops.Ref[*conn]  `arg:"conn" is:"channel" help:"The connection to look on."`
	Tag  uint64          `arg:"tag" is:"peeks" help:"The tag to match, of 32 bits, or 64 with bootstrap: raw."`
	Mask ops.Opt[uint64] `arg:"mask" is:"mask" help:"The bits of the tag that must agree: 0 matches any message. The default is all."`
	Wait bool            `arg:"wait" default:"false" help:"Whether to wait until such a message is here."`
}

func (a probeArgs) checkTag() error { return a.Conn.Get().checkTag(a.Tag, a.Mask) }

type probeResult struct {
	Found  bool   `result:"found" help:"Whether such a message is here."`
	Length int64  `result:"length" help:"Its length in bytes, or 0 if none was found."`
	Tag    uint64 `result:"tag" help:"The tag that it was sent with, or 0 if none was found."`
}

var probeOp = &ops.Spec[probeArgs, probeResult]{
	Name:     "ucx.probe",
	Help:     "Looks for the message that a receive would get, and leaves it where it is.",
	Waits:    true,
	Precheck: probeArgs.checkTag,
	Run:      runProbe,
}

func runProbe(c ops.Call, args probeArgs) (probeResult, error) {
	if err := args.checkTag(); err != nil {
		return probeResult{}, err
	}
	k := args.Conn.Get()
	wanted := k.inbound(args.Tag, args.Mask)
	message, found := k.manager.worker.Probe(uint64(wanted.tag), uint64(wanted.mask))
	if !found && args.Wait {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		message, found = k.manager.worker.AwaitMessage(ctx, uint64(wanted.tag), uint64(wanted.mask))
		if !found {
			return probeResult{}, k.manager.timeout(fmt.Sprintf("%v on %v", k.manager.show(wanted), k), k, nil)
		}
	}
	return probeResult{Found: found, Length: message.Length, Tag: k.manager.userTag(wireTag(message.Tag))}, nil
}
