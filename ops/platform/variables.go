package platform

import (
	"os"
	"slices"
	"strings"

	"scenariorunner/native/ucx"
)

// variables gives the libraries' variables that are in force in a worker.
func variables(usesUCX, remote bool) map[string]string {
	env := map[string]string{}
	if usesUCX {
		env = ucx.DefaultEnv(remote)
	}
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		if family, _, ok := strings.Cut(name, "_"); ok && (family == "UCX" || family == "CUDA" || family == "GDRCOPY") {
			env[name] = text
		}
	}
	return env
}

// The variables that only tune. Any other may start a debugger, load a library,
// write a file or open an interface.
var (
	tunable = strings.Fields(`
		UCX_TLS UCX_LOG_LEVEL UCX_PROTO_ENABLE UCX_PROTO_INFO UCX_PROTOS UCX_WARN_UNUSED_ENV_VARS
		UCX_RNDV_SCHEME UCX_RNDV_FRAG_MEM_TYPE UCX_RNDV_FRAG_MEM_TYPES UCX_RNDV_PERF_DIFF UCX_RNDV_SHM_PPLN_ENABLE
		UCX_RNDV_PIPELINE_ERROR_HANDLING UCX_MM_ERROR_HANDLING UCX_POSIX_ERROR_HANDLING UCX_SYSV_ERROR_HANDLING
		UCX_MEMTYPE_CACHE UCX_MEMTYPE_REG_WHOLE_ALLOC_TYPES UCX_MEM_EVENTS UCX_MEM_MMAP_HOOK_MODE UCX_MEM_CUDA_HOOK_MODE
		UCX_MEM_MALLOC_HOOKS UCX_MEM_MALLOC_RELOC UCX_RCACHE_ENABLE UCX_RCACHE_MAX_REGIONS
		UCX_CUDA_IPC_CACHE UCX_CUDA_IPC_ENABLE_GET_ZCOPY UCX_CUDA_IPC_ENABLE_SAME_PROCESS UCX_CUDA_IPC_ENABLE_MNNVL
		UCX_CUDA_COPY_DMABUF UCX_CUDA_COPY_ASYNC_MEM_TYPE UCX_CUDA_COPY_REG_WHOLE_ALLOC UCX_IB_GPU_DIRECT_RDMA
		UCX_TCP_AF_PRIO UCX_TCP_NODELAY UCX_TCP_CONN_NB UCX_TCP_PUT_ENABLE UCX_TCP_MAX_CONN_RETRIES UCX_TCP_CM_REUSEADDR
		UCX_TCP_KEEPIDLE UCX_TCP_KEEPINTVL UCX_TCP_KEEPCNT UCX_TCP_SNDBUF UCX_TCP_RCVBUF UCX_TCP_SYN_CNT UCX_TCP_PORT_RANGE
		UCX_KEEPALIVE_INTERVAL UCX_KEEPALIVE_NUM_EPS UCX_ADAPTIVE_PROGRESS UCX_UNIFIED_MODE UCX_ADDRESS_VERSION
		UCX_SOCKADDR_TLS_PRIORITY UCX_CM_USE_ALL_DEVICES UCX_NUM_EPS UCX_NUM_PPN UCX_BCOPY_BW UCX_FLUSH_WORKER_EPS
		UCX_POSIX_USE_PROC_LINK UCX_SHM_DEVICES UCX_SELF_DEVICES UCX_ACC_DEVICES
		CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING CUDA_DEVICE_MAX_CONNECTIONS
		CUDA_CACHE_DISABLE CUDA_FORCE_PTX_JIT CUDA_MANAGED_FORCE_DEVICE_ALLOC
		GDRCOPY_ENABLE_LOGGING GDRCOPY_LOG_LEVEL GDRCOPY_USE_DMABUF_MMAP`)
	// tunableEndings are those of UCX's many limits, which all take a number.
	tunableEndings = []string{"_THRESH", "_THRESH_FALLBACK", "_SIZE", "_RAILS", "_LANES", "_MAX_BUFS", "_BUFS_GROW", "_MAX_POLL", "_MAX_IOV", "_TIMEOUT"}
)

// Tunable implements [ops.Platform].
func (Native) Tunable(name, value string) bool {
	if name == "UCX_NET_DEVICES" {
		return value == "lo"
	}
	endsAsLimit := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return slices.Contains(tunable, name) || strings.HasPrefix(name, "UCX_") && slices.ContainsFunc(tunableEndings, endsAsLimit)
}
