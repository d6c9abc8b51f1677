package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"scenariorunner/ops"
)

var gzip = &ops.Backend{
	Name:  "gzip",
	Flags: []ops.Flag{{Name: "gzip", Help: "compress with the gzip in this `FILE`", Variable: "RUNNER_GZIP", Path: true}},
	Probe: probe,
	Offers: []ops.Offer{{Word: "gzip-rsyncable", Lacking: func(f ops.Finding) string {
		if f.Facts["rsyncable"] != "true" {
			return "gzip " + f.Version + " has no --rsyncable"
		}
		return ""
	}}},
	Label: "gzip",

	Prefix:   "GZIP_",
	Defaults: func(ops.Settings) map[string]string { return map[string]string{"GZIP_LEVEL": "6"} },
	Tunable: func(name, value string) bool {
		return name == "GZIP_LEVEL" && len(value) == 1 && strings.Contains("123456789", value)
	},
	Warning: regexp.MustCompile(`(?m)^gzip: warning: (.+)$`),
}

func command(c ops.Call, argument string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(c.Settings().Flag("gzip"), "gzip"), argument)
	cmd.Stderr = os.Stderr
	return cmd
}

func probe(c ops.Call) (ops.Finding, error) {
	version, err := command(c, "--version").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return ops.Finding{Absent: "no gzip is on PATH (install it, or give --gzip FILE)"}, nil
	} else if err != nil {
		return ops.Finding{}, err
	}
	help, err := command(c, "--help").Output()
	return ops.Finding{
		Version: regexp.MustCompile(`\d+\.\d+`).FindString(string(version)),
		Facts:   map[string]string{"rsyncable": fmt.Sprint(bytes.Contains(help, []byte("--rsyncable")))},
	}, err
}

type sizeArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" help:"The bytes to compress."`
}

type sizeResult struct {
	Size int64 `result:"size" help:"The compressed size, in bytes."`
}

var gzipSize = &ops.Spec[sizeArgs, sizeResult]{
	Name: "gzip.size",
	Help: "Gives the size of a buffer once gzip has compressed it, at the level in GZIP_LEVEL.",
	Uses: []*ops.Backend{gzip},
	Run: func(c ops.Call, args sizeArgs) (sizeResult, error) {
		buffer := args.Buffer.Get()
		data := make([]byte, buffer.Span.Size)
		if err := buffer.Read(c, 0, data); err != nil {
			return sizeResult{}, err
		}
		cmd := command(c, "-"+os.Getenv("GZIP_LEVEL"))
		cmd.Stdin = bytes.NewReader(data)
		compressed, err := cmd.Output()
		return sizeResult{Size: int64(len(compressed))}, err
	},
}
