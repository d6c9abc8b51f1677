package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// findPerftest gives the one that was named, else the one in the prefix of the runner's UCX.
func (b *bench) findPerftest() (string, error) {
	if b.host.Record.Text("ucx") == "" {
		return "", lack("the runner finds no UCX")
	}
	candidates := []string{b.perftest}
	if b.perftest == "" {
		// The library lies in PREFIX/lib, or in a folder below that.
		libraries := filepath.Dir(b.host.Record.Text("ucx_path"))
		candidates = []string{filepath.Join(libraries, "../bin/ucx_perftest"), filepath.Join(libraries, "../../bin/ucx_perftest")}
	}
	for _, candidate := range candidates {
		if path, err := locate(candidate); err == nil {
			return path, nil
		}
	}
	return "", lack("no ucx_perftest was found (name it with -perftest)")
}

// quickLoad spares ucx_perftest the pause that the runner too leaves out when UCX loads, so that more rounds fit.
const quickLoad = "UCX_MEM_BISTRO_GRACE_DURATION=1ms"

// runPerftest runs a server and its client, both on the runner's UCX.
func (b *bench) runPerftest(program string, t transfer, iterations int64) (speed, error) {
	port, err := freePort()
	if err != nil {
		return speed{}, err
	}
	test, memory := perftestTests[t.op].bandwidth, "host"
	if t.latency {
		test = perftestTests[t.op].latency
	}
	if t.onDevice() {
		memory = "cuda"
	}
	libraries := strings.TrimSuffix(filepath.Dir(b.host.Record.Text("ucx_path"))+":"+os.Getenv("LD_LIBRARY_PATH"), ":")
	side := func(peer ...string) *process {
		p := b.command(program, append(append(peer, test...), "-f", "-p", port, "-m", memory,
			"-s", fmt.Sprint(t.size), "-n", fmt.Sprint(iterations), "-w", fmt.Sprint(iterations/10))...)
		p.Env = append(append(p.Env, t.environment()...), "LD_LIBRARY_PATH="+libraries, quickLoad)
		return p
	}

	server := side()
	if err := server.Start(); err != nil {
		return speed{}, server.explain(err)
	}
	var serverErr error
	ended := make(chan struct{})
	go func() {
		serverErr = server.explain(server.Wait())
		close(ended)
	}()
	defer func() {
		// A server that is killed early can leave shared memory behind.
		defer time.AfterFunc(2*time.Second, server.stop).Stop()
		<-ended
	}()
	// The server takes the first connection for its client, so only a client can learn that it listens.
	for {
		select {
		case <-ended:
			return speed{}, fmt.Errorf("the server ended before its client came: %v", serverErr)
		case <-time.After(20 * time.Millisecond):
		}
		client := side("127.0.0.1")
		if err := client.explain(client.Run()); err == nil {
			return parsePerftest(client.output.String())
		} else if !strings.Contains(client.output.String(), "Connection refused") {
			return speed{}, err
		}
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

// parsePerftest reads the line of figures that -f prints. Its MB is 2^20 bytes.
func parsePerftest(output string) (speed, error) {
	for text := range strings.Lines(output) {
		var iterations int64
		var median, overallBandwidth, other float64
		if _, err := fmt.Sscan(text, &iterations, &median, &other, &other, &other, &overallBandwidth, &other, &other); err == nil {
			return speed{micros: median, rate: overallBandwidth * mebibyte / 1e9}, nil
		}
	}
	return speed{}, fmt.Errorf("ucx_perftest printed no figures: %s", output)
}
