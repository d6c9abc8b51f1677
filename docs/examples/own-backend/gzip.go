package main

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"scenariorunner/ops"
)

// levelVariable sets the level of compression, from 1 to 9.
const levelVariable = "GZIP_LEVEL"

var gzip = &ops.Backend{
	Name: "gzip",
	Flags: []ops.Flag{{
		Name:     "gzip",
		Help:     "compress with the gzip in this `FILE`, or in NAME=FILE",
		Variable: "RUNNER_GZIP",
		Installs: true,
	}},
	Probe:  probe,
	Offers: []ops.Offer{{Word: "gzip-rsyncable", Lacking: lackingRsyncable}},
	Label:  "gzip",

	Prefix:   "GZIP_",
	Defaults: func(ops.Settings) map[string]string { return map[string]string{levelVariable: "6"} },
	Tunable:  isTunable,
	Warning:  regexp.MustCompile(`(?m)^gzip: warning: (.+)$`),

	Hunter: &ops.Hunter{New: newGenerator},
}

// isTunable lets any scenario set the level. The value goes onto gzip's command line, so it must be one digit.
func isTunable(name, value string) bool {
	return name == levelVariable && len(value) == 1 && strings.Contains("123456789", value)
}

// runGzip runs the gzip that was chosen for this process on some input, and gives its output.
func runGzip(c ops.Call, option string, input []byte) ([]byte, error) {
	path := cmp.Or(c.Settings().Flag("gzip"), "gzip")
	cmd := exec.Command(path, option)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

var versionNumber = regexp.MustCompile(`\d+\.\d+`)

func probe(c ops.Call) (ops.Finding, error) {
	version, err := runGzip(c, "--version", nil)
	if errors.Is(err, exec.ErrNotFound) {
		return ops.Finding{Absent: "no gzip is on PATH (install it, or give --gzip FILE)"}, nil
	}
	if err != nil {
		return ops.Finding{}, err
	}
	help, err := runGzip(c, "--help", nil)
	if err != nil {
		return ops.Finding{}, err
	}
	rsyncable := bytes.Contains(help, []byte("--rsyncable"))
	return ops.Finding{
		Version: string(versionNumber.Find(version)),
		Facts:   map[string]string{"rsyncable": strconv.FormatBool(rsyncable)},
	}, nil
}

func lackingRsyncable(found ops.Finding) string {
	if found.Facts["rsyncable"] != "true" {
		return "gzip " + found.Version + " has no --rsyncable"
	}
	return ""
}

// compress gives the bytes of a buffer, compressed at this process's level.
func compress(c ops.Call, buffer *ops.Buffer) ([]byte, error) {
	data := make([]byte, buffer.Span.Size)
	if err := buffer.Read(c, 0, data); err != nil {
		return nil, err
	}
	compressed, err := runGzip(c, "-"+os.Getenv(levelVariable), data)
	if err != nil {
		return nil, ops.Errorf(ops.Crash, "gzip cannot compress: %v", err)
	}
	return compressed, nil
}

type sizeArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"read" help:"The bytes to compress."`
}

type sizeResult struct {
	Size int64 `result:"size" help:"The compressed size, in bytes."`
}

var gzipSize = &ops.Spec[sizeArgs, sizeResult]{
	Name: "gzip.size",
	Help: "Gives the size of a buffer once gzip has compressed it, at the level in GZIP_LEVEL.",
	Uses: []*ops.Backend{gzip},
	Run: func(c ops.Call, args sizeArgs) (sizeResult, error) {
		compressed, err := compress(c, args.Buffer.Get())
		return sizeResult{Size: int64(len(compressed))}, err
	},
}

type roundTripArgs struct {
	Buffer ops.Ref[*ops.Buffer] `arg:"buffer" is:"written" help:"The bytes to compress, and the place for the result."`
}

var gzipRoundTrip = &ops.Spec[roundTripArgs, ops.None]{
	Name: "gzip.round_trip",
	Help: "Compresses a buffer at the level in GZIP_LEVEL, and decompresses the result into the same buffer.",
	Uses: []*ops.Backend{gzip},
	Run: func(c ops.Call, args roundTripArgs) (ops.None, error) {
		buffer := args.Buffer.Get()
		compressed, err := compress(c, buffer)
		if err != nil {
			return ops.None{}, err
		}
		restored, err := runGzip(c, "--decompress", compressed)
		if err != nil {
			return ops.None{}, ops.Errorf(ops.Mismatch, "gzip cannot read its own output: %v", err)
		}
		if size := int64(len(restored)); size != buffer.Span.Size {
			return ops.None{}, ops.Errorf(ops.Mismatch, "the data comes back in another size: %d bytes", size)
		}
		return ops.None{}, buffer.Write(c, 0, restored)
	},
}
