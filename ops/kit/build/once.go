package build

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"scenariorunner/ops"
)

// answers holds a [*memo] for each job of the run, by its digest.
var answers sync.Map

// memo is the compiler's answer to one job, once there is one. A crash or a timeout is none.
type memo[B any] struct {
	sync.Mutex
	built *B
}

// Once has the step's process do a job, unless another has done so in this run or is doing it. A job holds no pointer.
func Once[J, B any](co ops.Coordinator, compile *ops.Part[J, B], job J) (B, error) {
	held, _ := answers.LoadOrStore(sha256.Sum256(fmt.Appendf(nil, "%s %#v", compile.Name, job)), new(memo[B]))
	m := held.(*memo[B])
	m.Lock()
	defer m.Unlock()
	if m.built == nil {
		b, err := compile.Call(co, "", job)
		if err != nil {
			return b, err
		}
		m.built = &b
	}
	return *m.built, nil
}
