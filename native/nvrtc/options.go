package nvrtc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// realArchitecture matches an option that asks for a cubin, or its value in a word of its own.
	realArchitecture = regexp.MustCompile(`^(-arch=|--gpu-architecture=|)sm_`)
	debugOptions     = []string{"-G", "--device-debug"}
)

// hasOption reports whether an option has one of these names, with a value or without.
func hasOption(options []string, names ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return slices.Contains(names, name)
	})
}

// withArchitecture gives a copy of the user's options that names an architecture.
func withArchitecture(given []string, capability int) []string {
	options := slices.Clone(given)
	if hasOption(given, "-arch", "--gpu-architecture") {
		return options
	}
	// Ask for a cubin, since a driver refuses PTX that is newer than itself.
	// The cubin serves one GPU, so it may use the features that only this architecture has.
	architecture := fmt.Sprint("-arch=sm_", capability)
	if capability >= 90 {
		architecture += "a"
	}
	return append(options, architecture)
}

// complete adds our options to the user's, unless the user's say otherwise.
func (c *Compiler) complete(given []string, capability int) []string {
	options := withArchitecture(given, capability)
	if !hasOption(given, "-lineinfo", "--generate-line-info") && !hasOption(given, debugOptions...) {
		options = append(options, "-lineinfo")
	}
	// NVRTC refuses to see a host function even declared, and cuda.h declares hundreds.
	if !hasOption(given, "-default-device", "--device-as-default-execution-space") {
		options = append(options, "-default-device")
	}
	for _, folder := range c.Headers {
		options = append(options, "-I"+folder)
	}
	return options
}

// forDebugging gives a copy of the user's options that asks for PTX with debug information.
func forDebugging(given []string, capability int) []string {
	options := withArchitecture(given, capability)
	for i, option := range options {
		options[i] = realArchitecture.ReplaceAllString(option, "${1}compute_")
	}
	if !hasOption(options, debugOptions...) {
		options = append(options, debugOptions[0])
	}
	return options
}
