package build

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"scenariorunner/ops"
)

// answers holds an [*answer] for each request of the run, by the request's digest.
var answers sync.Map

// answer holds the compiler's answer to one request, once there is one. A crash or a timeout is no answer.
type answer[B any] struct {
	sync.Mutex
	built *B
}

// Once has the step's process compile a request, unless another process has done so in this run or is doing so.
// A request must hold no pointer, since it is known by its printed form.
func Once[R, B any](co ops.Coordinator, compile *ops.Part[R, B], request R) (B, error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %#v", compile.Name, request))
	stored, _ := answers.LoadOrStore(digest, new(answer[B]))
	shared := stored.(*answer[B])
	shared.Lock()
	defer shared.Unlock()
	if shared.built != nil {
		return *shared.built, nil
	}
	built, err := compile.Call(co, "", request)
	if err == nil {
		shared.built = &built
	}
	return built, err
}
