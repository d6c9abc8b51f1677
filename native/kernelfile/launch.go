package kernelfile

import (
	"regexp"
	"strconv"
	"strings"
)

// This file reads from PTX what a kernel needs of its launch.

var (
	// ptxFunction matches the head of a kernel or of a device function. Its group is the symbol.
	ptxFunction = regexp.MustCompile(`\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$%]+)`)
	// ptxCall matches a call. Its group is the function.
	ptxCall = regexp.MustCompile(`\bcall(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$%]+)`)
	// ptxCluster matches the directive that __cluster_dims__ becomes. Its group is one to three numbers.
	ptxCluster = regexp.MustCompile(`\.reqnctapercluster\s+(\d+(?:\s*,\s*\d+){0,2})`)
	ptxTarget  = regexp.MustCompile(`(?m)^\s*\.target\s+sm_(\d+)`)

	// A cooperative launch puts the address of the grid's barrier into two special registers.
	// grid.sync() reads them, and counts the blocks that have arrived with an atomic instruction.
	ptxGridBarrier = regexp.MustCompile(`%envreg1\b`)
	ptxAtomic      = regexp.MustCompile(`\batom\.`)
)

// Target gives the compute capability that PTX text needs, as 90 for sm_90. It gives 0 for any other image.
func Target(image []byte) int {
	groups := ptxTarget.FindSubmatch(image)
	if isCubin(image) || groups == nil {
		return 0
	}
	capability, _ := strconv.Atoi(string(groups[1]))
	return capability
}

// addLaunchNeeds gives the kernels of PTX text their [LaunchNeeds].
func addLaunchNeeds(kernels []Kernel, text string) {
	functions := splitFunctions(text)
	usesBarrier := functions.matchingOrCalling(ptxGridBarrier)
	usesAtomic := functions.matchingOrCalling(ptxAtomic)
	for i, kernel := range kernels {
		own := functions.texts[kernel.Symbol]
		kernels[i].LaunchNeeds = LaunchNeeds{
			GridSync:        usesBarrier[kernel.Symbol] && usesAtomic[kernel.Symbol],
			ExplicitCluster: strings.Contains(own, ".explicitcluster"),
			Cluster:         readCluster(own),
		}
	}
}

// readCluster gives the cluster size in a kernel's text, or zeros.
func readCluster(text string) [3]int64 {
	groups := ptxCluster.FindStringSubmatch(text)
	if groups == nil {
		return [3]int64{}
	}
	cluster := [3]int64{1, 1, 1}
	for i, number := range strings.Split(groups[1], ",") {
		cluster[i], _ = strconv.ParseInt(strings.TrimSpace(number), 10, 32)
	}
	return cluster
}

// ptxFunctions holds the text and the direct callers of each kernel and device function, by its symbol.
type ptxFunctions struct {
	texts   map[string]string
	callers map[string][]string
}

func splitFunctions(text string) ptxFunctions {
	functions := ptxFunctions{texts: map[string]string{}, callers: map[string][]string{}}
	heads := ptxFunction.FindAllStringSubmatchIndex(text, -1)
	for i, head := range heads {
		end := len(text)
		if i+1 < len(heads) {
			end = heads[i+1][0]
		}
		symbol, own := text[head[2]:head[3]], text[head[0]:end]
		functions.texts[symbol] += own // A function may also be declared ahead.
		for _, call := range ptxCall.FindAllStringSubmatch(own, -1) {
			functions.callers[call[1]] = append(functions.callers[call[1]], symbol)
		}
	}
	return functions
}

// matchingOrCalling gives the set of the functions whose text matches a pattern, and of their callers at any depth.
func (f ptxFunctions) matchingOrCalling(pattern *regexp.Regexp) map[string]bool {
	var queue []string
	for symbol, text := range f.texts {
		if pattern.MatchString(text) {
			queue = append(queue, symbol)
		}
	}
	found := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if symbol := queue[0]; !found[symbol] {
			found[symbol] = true
			queue = append(queue, f.callers[symbol]...)
		}
	}
	return found
}
