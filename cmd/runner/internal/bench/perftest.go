package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// findPerftest gives the ucx_perftest that -perftest names, or else the program in the prefix of the runner's UCX.
func (b *bench) findPerftest() (string, error) {
	if b.host.Record.Text("ucx") == "" {
		return "", lackError("the runner finds no UCX")
	}
	candidates := []string{b.perftest}
	if b.perftest == "" {
		// The library lies in PREFIX/lib, or in a folder below that.
		libraries := filepath.Dir(b.host.Record.Text("ucx_path"))
		candidates = []string{
			filepath.Join(libraries, "../bin/ucx_perftest"),
			filepath.Join(libraries, "../../bin/ucx_perftest"),
		}
	}
	for _, candidate := range candidates {
		if path, err := locate(candidate); err == nil {
			return path, nil
		}
	}
	return "", lackError("no ucx_perftest was found (name it with -perftest)")
}

// quickLoad spares ucx_perftest the pause that the runner too leaves out when UCX loads, so that more rounds fit.
const quickLoad = "UCX_MEM_BISTRO_GRACE_DURATION=1ms"

// perftestSide prepares a ucx_perftest on the runner's UCX.
func (b *bench) perftestSide(program string, t transfer, args []string) *childProcess {
	libraries := filepath.Dir(b.host.Record.Text("ucx_path"))
	if inherited := os.Getenv("LD_LIBRARY_PATH"); inherited != "" {
		libraries += ":" + inherited
	}
	side := b.command(program, args...)
	side.Env = append(side.Env, t.environment()...)
	side.Env = append(side.Env, "LD_LIBRARY_PATH="+libraries, quickLoad)
	return side
}

// perftestArgs gives the arguments that the server and the client share.
func perftestArgs(t transfer, port string, iterations int64) []string {
	test := perftestTests[t.op].bandwidth
	if t.latency {
		test = perftestTests[t.op].latency
	}
	memory := "host"
	if t.onDevice() {
		memory = "cuda"
	}
	return slices.Concat(test, []string{
		"-f",
		"-p", port,
		"-m", memory,
		"-s", fmt.Sprint(t.size),
		"-n", fmt.Sprint(iterations),
		"-w", fmt.Sprint(iterations / 10),
	})
}

// runPerftest runs a server and its client.
func (b *bench) runPerftest(program string, t transfer, iterations int64) (speed, error) {
	port, err := freePort()
	if err != nil {
		return speed{}, err
	}
	serverArgs := perftestArgs(t, port, iterations)
	clientArgs := append([]string{"127.0.0.1"}, serverArgs...)

	server := b.perftestSide(program, t, serverArgs)
	if err := server.Start(); err != nil {
		return speed{}, server.finish(err)
	}
	var serverErr error
	ended := make(chan struct{})
	go func() {
		serverErr = server.finish(server.Wait())
		close(ended)
	}()
	defer func() {
		// A server that is killed early can leave shared memory behind, so it gets time to end by itself.
		killer := time.AfterFunc(2*time.Second, server.kill)
		<-ended
		killer.Stop()
	}()

	// The server takes the first connection for its client, so only a client can learn that it listens.
	for {
		select {
		case <-ended:
			return speed{}, fmt.Errorf("the server ended before its client came: %v", serverErr)
		case <-time.After(20 * time.Millisecond):
		}
		client := b.perftestSide(program, t, clientArgs)
		err := client.finish(client.Run())
		if err == nil {
			return parsePerftest(client.output.String())
		}
		if !strings.Contains(client.output.String(), "Connection refused") {
			return speed{}, err
		}
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	port := listener.Addr().(*net.TCPAddr).Port
	return strconv.Itoa(port), listener.Close()
}

// parsePerftest reads the line of figures that -f prints. Its MB is 2^20 bytes.
func parsePerftest(output string) (speed, error) {
	for text := range strings.Lines(output) {
		var iterations int64
		var median, overallBandwidth, unused float64
		_, err := fmt.Sscan(text, &iterations, &median, &unused, &unused, &unused, &overallBandwidth, &unused, &unused)
		if err == nil {
			return speed{micros: median, rate: overallBandwidth * mebibyte / 1e9}, nil
		}
	}
	return speed{}, fmt.Errorf("ucx_perftest printed no figures: %s", output)
}
