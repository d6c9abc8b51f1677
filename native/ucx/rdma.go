package ucx

import (
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// RDMAPorts lists the active RDMA ports that this process can open, by UCX's names, such as mlx5_0:1.
var RDMAPorts = sync.OnceValue(func() []string {
	var names []string
	for _, port := range rdmaPorts("/") {
		names = append(names, port.name)
	}
	return names
})

// MayUseRDMA reports whether this process's UCX_NET_DEVICES allows an RDMA port.
// That holds for every copy of UCX in the process, including NIXL's.
func MayUseRDMA() bool { return mayUseAny(RDMAPorts()) }

func mayUseAny(ports []string) bool {
	named, isSet := os.LookupEnv(netDevices)
	if !isSet {
		named = everyDevice
	}
	return slices.ContainsFunc(ports, parseDeviceList(named).allows)
}

// IsRDMA reports whether one of UCX's transports runs on an RDMA device. srd is the transport of AWS's EFA.
func IsRDMA(transport string) bool {
	family, _, _ := strings.Cut(transport, "_")
	return slices.Contains([]string{"rc", "ud", "dc", "gga", "srd"}, family)
}

// RDMAVariables gives the variables under which UCX sends everything through the ports.
// Without UCX_TLS, two processes of one machine would choose shared memory.
func RDMAVariables(ports []string, hasCUDA bool) string {
	transports := "ib"
	if hasCUDA {
		transports += ",cuda_copy" // UCX needs it to recognize a GPU's memory.
	}
	return netDevices + "=" + strings.Join(ports, ",") + " UCX_TLS=" + transports
}

// LockedMemoryLimit gives the bytes that this process may pin for RDMA, if they are limited.
func LockedMemoryLimit() (bytes uint64, limited bool) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit); err != nil || limit.Cur == unix.RLIM_INFINITY {
		return 0, false
	}
	return limit.Cur, !mayLockAnyAmount()
}

// mayLockAnyAmount reports whether the process has CAP_IPC_LOCK, which exempts it from the limit.
func mayLockAnyAmount() bool {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	return unix.Capget(&header, &sets[0]) == nil && sets[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0
}
