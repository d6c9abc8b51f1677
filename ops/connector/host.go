package connector

import (
	"encoding/json"
	"fmt"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/python"
)

// host is a Host of python/runner_connector/host.py: an adapter in this worker's interpreter.
type host struct{ object *python.Object }

// ask calls a method of the host. The first argument and the answer travel as JSON; buffers follow as they are.
func (h host) ask(c ops.Call, method string, request, answer any, buffers ...any) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	args := append([]any{method, string(text)}, buffers...)
	returned, err := h.object.Call(c, python.Call{Function: "answer", Args: args, Discard: true})
	if err != nil {
		return err
	}
	if !returned.Value.Set {
		return ops.Mistakef("adapter", "a rank can yield and hand over at most 512 KiB at a time")
	}

	reply := struct {
		Answer                    any
		Refused, Lacking, Mistake string
	}{Answer: answer}
	if err := json.Unmarshal([]byte(returned.Value.Value.Text), &reply); err != nil {
		return fmt.Errorf("read the adapter's answer to %s: %w", method, err)
	}
	switch {
	case reply.Refused != "":
		return refusal(reply.Refused)
	case reply.Lacking != "":
		// It has no code, so that a step which expects a refusal cannot take it for one.
		return &ops.Error{Message: reply.Lacking, Lacking: true, Orderly: true}
	case reply.Mistake != "":
		return ops.Mistakef("", "%s", reply.Mistake)
	}
	return nil
}

func refusal(words string) *ops.Error {
	return ops.Errorf(ops.Unsupported, "the stack refuses this: %s", words)
}

// skipIfRefused turns a refusal into a skip, and gives any other error as it is.
func skipIfRefused(err error) error {
	if err == nil || ops.Classify(err).Code != ops.Unsupported {
		return err
	}
	skip := ops.Classify(err)
	skip.Lacking = true
	skip.Orderly = true
	return skip
}
