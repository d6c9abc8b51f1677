package platform

import (
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"scenariorunner/native/host"
	"scenariorunner/ops"
)

// machine gives what needs no library to find out. What cannot be read stays empty.
var machine = sync.OnceValue(func() ops.Host {
	var kernel unix.Utsname
	_ = unix.Uname(&kernel)
	memory, _ := host.Total()
	var shm unix.Statfs_t
	var memLock unix.Rlimit
	_, _ = unix.Statfs("/dev/shm", &shm), unix.Getrlimit(unix.RLIMIT_MEMLOCK, &memLock)
	return ops.Host{
		Memory: memory, Cores: runtime.NumCPU(),
		SharedMemory: new(int64(shm.Blocks) * int64(shm.Bsize)), MemLock: new(int64(memLock.Cur)),
		CPU: firstMatch("/proc/cpuinfo", `(?m)^model name\s*: (.*)$`),
		OS: strings.TrimPrefix(firstMatch("/etc/os-release", `(?m)^PRETTY_NAME="?([^"\n]*)`)+", Linux "+
			unix.ByteSliceToString(kernel.Release[:])+" "+unix.ByteSliceToString(kernel.Machine[:]), ", "),
	}
})

func firstMatch(path, pattern string) string {
	text, _ := os.ReadFile(path)
	if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return ""
}
