package nixl

import (
	"context"
	"errors"

	"scenariorunner/ops"
)

type notifyArgs struct {
	Peer ops.Ref[*peer] `arg:"peer" is:"channel" help:"The peer to notify."`
	Text string         `arg:"text" is:"sends" help:"The notification's text."`
}

var notifyOp = &ops.Spec[notifyArgs, ops.None]{
	Name:  "nixl.notify",
	Help:  "Sends a notification, and does not wait for it to arrive.",
	Notes: "It may overtake a pending transfer. The notify of nixl.write and nixl.read does not.",
	Uses:  usesNIXL,
	Run: func(_ ops.Call, a notifyArgs) (ops.None, error) {
		p := a.Peer.Get()
		if err := p.agent.native.Notify(p.name, a.Text); err != nil {
			return ops.None{}, failure(ops.Invalid, "notify the peer", err)
		}
		return ops.None{}, nil
	},
}

type agentArgs struct {
	Agent ops.Ref[*agent] `arg:"agent" is:"channel,receives" help:"The agent that is notified."`
}

type notifiedResult struct {
	Text string `result:"text" help:"The notification's text."`
	From string `result:"from" help:"The name of the agent that sent it, as nixl.open gave it."`
}

var notifiedOp = &ops.Spec[agentArgs, notifiedResult]{
	Name:  "nixl.notified",
	Help:  "Waits for an agent's next notification, from any peer.",
	Notes: "Each peer's notifications arrive in the order in which it sent them.",
	Uses:  usesNIXL,
	Waits: true,
	Run: func(c ops.Call, a agentArgs) (notifiedResult, error) {
		ctx, cancel := ops.StepContext(c)
		defer cancel()
		received, err := a.Agent.Get().native.Notified(ctx)
		if errors.Is(err, context.DeadlineExceeded) {
			return notifiedResult{}, ops.Errorf(ops.Timeout, "no notification has come")
		}
		if err != nil {
			return notifiedResult{}, failure(ops.Invalid, "get the notifications", err)
		}
		return notifiedResult{Text: received.Text, From: received.From}, nil
	},
}
