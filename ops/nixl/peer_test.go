package nixl

import (
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

func TestADisconnectInvalidatesTheMetadata(t *testing.T) {
	if got := countCalls(t, "", linked(t, "", "\n  - nixl.disconnect: {peer: out}")); got.invalidations != 1 {
		t.Errorf("the run made %+v", got)
	}
}

func TestCheckRefusesAPeerAfterItsDisconnect(t *testing.T) {
	optest.Refuse(t, linked(t, "", `
  - nixl.disconnect: {peer: out}
  - nixl.notify: {peer: out, text: late}`), "test.yaml:7:", "stale")
}

func TestAReleasedRequestKeepsItsPeerBusy(t *testing.T) {
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", stalledWrite+`
  - nixl.release: {request: writing}
  - {nixl.disconnect: {peer: out}, error: busy}
  - proc.kill: {name: peer, signal: cont}`))
}

func TestAnAgentDisconnectsFromAStoppedOrLostPeer(t *testing.T) {
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", `
  - proc.kill: {name: peer, signal: stop}
  - nixl.disconnect: {peer: out}
  - proc.kill: {name: peer, signal: cont}`))
	optest.Pass(t, linked(t, "UCX_TLS: ^sm", stalledWrite+`
  - proc.kill: {name: peer}
  - {nixl.wait: {request: writing}, error: peer_lost}
  - nixl.disconnect: {peer: out}`))
}

func TestAnAgentNotifiesItselfByNameAndDisconnects(t *testing.T) {
	optest.Pass(t, linked(t, "", `
  - repeat:
      times: 2
      steps:
        - {nixl.connect: {from: here, to: here}, as: itself}
        - nixl.notify: {peer: itself, text: echo}
        - {nixl.notified: {agent: here}, expect: {text: echo, from: $(here.name)}}
        - nixl.disconnect: {peer: itself}`))
}

func TestAFailureThatWasOnlyTestedFailsTheCase(t *testing.T) {
	optest.Catch(t, "", optest.Want{Code: ops.PeerLost, Line: 7}, linked(t, "UCX_TLS: ^sm", stalledWrite+`
  - proc.kill: {name: peer}
  - repeat: {until: polled.done, steps: [{nixl.test: {request: writing}, as: polled}]}`))
}

// A serving stack polls a request until it is done, and then releases it.
func TestAReleaseGivesTheFailureThatWasOnlyTested(t *testing.T) {
	const (
		kill    = "\n  - proc.kill: {name: peer}"
		resume  = "\n  - proc.kill: {name: peer, signal: cont}"
		poll    = "\n  - repeat: {until: polled.done, steps: [{nixl.test: {request: writing}, as: polled}]}"
		wait    = "\n  - {nixl.wait: {request: writing}, error: peer_lost}"
		release = "\n  - nixl.release: {request: writing}"
	)
	after := func(steps string) string { return linked(t, "UCX_TLS: ^sm", stalledWrite+steps) }
	optest.Catch(t, "", optest.Want{Code: ops.PeerLost, At: "nixl.release"}, after(kill+poll+release))
	optest.Pass(t, after(kill+poll+wait+release))
	optest.Pass(t, after(resume+poll+release))
}
