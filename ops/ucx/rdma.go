package ucx

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	native "scenariorunner/native/ucx"
	"scenariorunner/ops"
	"scenariorunner/ops/ucx/internal/model"
)

// This file says whether UCX can use RDMA, and why not.

// portsKey is the key of the active RDMA ports in a machine's record. It is absent if there are none.
const portsKey = "rdma_ports"

var rdmaOffer = ops.Offer{Word: "rdma", Try: tryRDMA, Describe: describeRDMA}

// tryRDMA says why UCX has no RDMA transport under the worker's variables, or gives "" if it has one.
func tryRDMA(c ops.Call) (string, error) {
	ports := native.RDMAPorts()
	if len(ports) == 0 {
		return "it needs RDMA, and this machine has no active RDMA port (a container needs /dev/infiniband)", nil
	}
	var info native.Info
	library, err := openLibrary(c)
	switch {
	case err == nil:
		info = library.Info()
	case !errors.Is(err, native.NoDevice): // NoDevice says that the variables leave no transport at all.
		return "", err
	}
	if slices.ContainsFunc(info.Transports, native.IsRDMA) {
		return "", nil
	}

	remedy := "set " + native.RDMAVariables(ports, info.CUDA)
	if !native.MayUseRDMA() {
		return fmt.Sprintf("it needs RDMA, and UCX_NET_DEVICES=%s leaves out %s (%s)",
			os.Getenv("UCX_NET_DEVICES"), strings.Join(ports, ", "), remedy), nil
	}
	remedy += "; UCX also needs its verbs module, and rdma-core's driver for the device"
	if shortage := lockedMemoryShortage(); shortage != "" {
		remedy += "; " + shortage
	}
	return fmt.Sprintf("it needs RDMA, and UCX offers no transport on %s (%s)", strings.Join(ports, ", "), remedy), nil
}

func describeRDMA(h ops.Host) (has, without string) {
	ports := h.Record.List(portsKey)
	transports := slices.DeleteFunc(slices.Clone(h.Record.List(model.TransportsKey)), func(name string) bool {
		return !native.IsRDMA(name)
	})
	has = fmt.Sprintf("ports: %s\ntransports: %s\nto send everything through them: %s",
		strings.Join(ports, ", "), strings.Join(transports, ", "),
		native.RDMAVariables(ports, h.Record.Bool(model.CUDAKey)))
	return has, "Cases use shared memory and TCP, and those that require rdma are skipped."
}

const lockedMemoryRemedy = "raise it with ulimit -l unlimited, or docker run --ulimit memlock=-1"

// lockedMemoryShortage says that the memlock limit may keep RDMA from working, or gives "".
func lockedMemoryShortage() string {
	limit, limited := native.LockedMemoryLimit()
	if !limited || len(native.RDMAPorts()) == 0 {
		return ""
	}
	return fmt.Sprintf("the memlock limit is %d KiB, and RDMA pins its queues and every buffer that it sends: %s",
		limit>>10, lockedMemoryRemedy)
}

// cannotPinQueues reports whether UCX may use RDMA under a memlock limit that is too low for two managers.
func cannotPinQueues() bool {
	const queuesOfTwoManagers = 128 << 20 // UCX pins its receive buffers in chunks of 20 MiB and more.
	limit, limited := native.LockedMemoryLimit()
	return limited && limit < queuesOfTwoManagers && native.MayUseRDMA()
}

// refusedPinning matches the error that any UCX prints when it runs into the memlock limit, and captures that limit.
var refusedPinning = regexp.MustCompile(`max locked memory \(ulimit -l\) to 'unlimited' \(current: (\d+) kbytes\)`)

// explainOutput names the memlock limit as the cause of a failure, if a process's output shows it.
// UCX then returns only "Input/output error", or retries until the step times out.
func explainOutput(output string) string {
	found := refusedPinning.FindStringSubmatch(output)
	if found == nil {
		return ""
	}
	return fmt.Sprintf("RDMA could not pin memory, because the memlock limit of %s KiB is too low (%s)",
		found[1], lockedMemoryRemedy)
}
