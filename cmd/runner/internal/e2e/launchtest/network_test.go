package launchtest

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops/optest"
)

// host is a network namespace, with one end of a link.
type host struct{ namespace, address string }

// network is two hosts that reach only each other. The runner starts on near.
type network struct{ near, far host }

const link = "eth0"

func newNetwork(t *testing.T) network {
	t.Helper()
	if os.Geteuid() != 0 {
		setuptest.Lacks(t, "network namespaces need root")
	}
	setuptest.Tool(t, "ip")
	n := network{newHost(t, "10.213.0.1"), newHost(t, "10.213.0.2")}
	join(t, link, n.near, n.far)
	return n
}

// join connects two hosts by a link of that name, on which each has its address.
func join(t *testing.T, name string, a, b host) {
	t.Helper()
	output(t, "ip", "-n", a.namespace, "link", "add", name, "type", "veth", "peer", "name", name, "netns", b.namespace)
	for _, h := range []host{a, b} {
		output(t, "ip", "-n", h.namespace, "address", "add", h.address+"/24", "dev", name)
		output(t, "ip", "-n", h.namespace, "link", "set", name, "up")
	}
	for _, h := range []host{a, b} {
		optest.Eventually(t, "the link is up", func() bool { return h.linkFact(t, name, "operstate") == "up" })
	}
}

// at gives the host under another of its addresses.
func (h host) at(address string) host { return host{h.namespace, address} }

func newHost(t *testing.T, address string) host {
	t.Helper()
	h := host{"runner-test-" + rand.Text()[:10], address}
	if out, err := exec.Command("ip", "netns", "add", h.namespace).CombinedOutput(); err != nil {
		setuptest.Lacks(t, fmt.Sprintf("make a network namespace: %v: %s", err, out))
	}
	t.Cleanup(func() {
		for _, pid := range h.processes(t) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by now.
		}
		output(t, "ip", "netns", "delete", h.namespace)
	})
	output(t, "ip", "-n", h.namespace, "link", "set", "lo", "up")
	return h
}

func (h host) processes(t *testing.T) []int {
	t.Helper()
	var pids []int
	for word := range strings.FieldsSeq(output(t, "ip", "netns", "pids", h.namespace)) {
		pids = append(pids, number(t, word))
	}
	return pids
}

// hasWorker reports whether a runner's process is alive on the host.
func (h host) hasWorker(t *testing.T) bool {
	t.Helper()
	return slices.ContainsFunc(h.processes(t), func(pid int) bool {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // It may have ended by now.
		return program == self(t)
	})
}

func (h host) linkFact(t *testing.T, link, name string) string {
	t.Helper()
	return output(t, "ip", "netns", "exec", h.namespace, "cat", filepath.Join("/sys/class/net", link, name))
}

// received is the number of bytes that have reached the host over the link.
func (h host) received(t *testing.T) int {
	t.Helper()
	return number(t, h.linkFact(t, link, "statistics/rx_bytes"))
}

// byNamespace gives the launcher that enters the far host directly.
func (n network) byNamespace(*testing.T) string { return "ip netns exec " + n.far.namespace }

// bySSH starts an sshd on the far host, and gives the launcher that logs in there.
func (n network) bySSH(t *testing.T) string { return n.sshClient(t) + " " + n.far.address }

// byMPI gives the launcher that starts one rank on the far host, where Open MPI gets by ssh.
func (n network) byMPI(t *testing.T) string {
	return shellquote.Join(setuptest.Tool(t, "mpirun"), "-n", "1", "--bind-to", "none",
		"--host", n.far.address, "--mca", "plm_rsh_agent", n.sshClient(t))
}

// sshClient starts an sshd on the far host, and gives the ssh command, without a host, that may log in there.
func (n network) sshClient(t *testing.T) string {
	t.Helper()
	ssh := setuptest.Tool(t, "ssh")
	keygen := setuptest.Tool(t, "ssh-keygen")
	dir := t.TempDir()
	// One key serves both the host and the user.
	key := filepath.Join(dir, "key")
	output(t, keygen, "-q", "-t", "ed25519", "-N", "", "-f", key)
	n.far.startSSHD(t, dir, key)

	knownHosts := write(t, dir, "known_hosts", n.far.address+" "+output(t, keygen, "-y", "-f", key))
	config := write(t, dir, "ssh_config",
		"IdentityFile "+key,
		"IdentitiesOnly yes",
		"IdentityAgent none",
		"BatchMode yes",
		"UserKnownHostsFile "+knownHosts)
	return ssh + " -T -F " + config
}

// startSSHD starts an sshd that lasts to the test's end, with its files in dir.
func (h host) startSSHD(t *testing.T, dir, key string) {
	t.Helper()
	config := write(t, dir, "sshd_config",
		"ListenAddress "+h.address,
		"HostKey "+key,
		"AuthorizedKeysFile "+key+".pub",
		"AuthenticationMethods publickey",
		"StrictModes no",
		"PidFile none",
		"PermitUserRC no",
		"SetEnv HOME="+dir+" TMPDIR="+dir)
	logPath := filepath.Join(dir, "log")

	// The host gets a name of its own for Open MPI, and a /run of its own for sshd.
	const prepare = `hostname far && mount -t tmpfs -o mode=755 run /run && mkdir /run/sshd && exec "$@"`
	daemon := exec.Command("ip", "netns", "exec", h.namespace, "unshare", "--uts", "--mount",
		"sh", "-c", prepare, "sh", setuptest.Tool(t, "sshd"), "-D", "-f", config, "-E", logPath)
	daemon.Stderr = os.Stderr
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = daemon.Process.Kill() // It may have failed to start, which its log tells.
		_ = daemon.Wait()
		if t.Failed() {
			log, _ := os.ReadFile(logPath)
			t.Logf("sshd said:\n%s", log)
		}
	})
	listens := func() bool { return output(t, "ss", "--net", h.namespace, "-Hltn", "sport = 22") != "" }
	optest.Eventually(t, "sshd listens", listens)
}

func output(t *testing.T, words ...string) string {
	t.Helper()
	out, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", words, err, out)
	}
	return strings.TrimSpace(string(out))
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func write(t *testing.T, dir, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
