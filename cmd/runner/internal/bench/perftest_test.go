package main

import (
	"math"
	"testing"
)

// perftestHeader is the same in 1.13 and 1.22, but for "latency" in place of "overhead".
const perftestHeader = `
+--------------+--------------+------------------------------+---------------------+-----------------------+
|              |              |       overhead (usec)        |   bandwidth (MB/s)  |  message rate (msg/s) |
+--------------+--------------+----------+---------+---------+----------+----------+-----------+-----------+
|     Test     | # iterations | 50.0%ile | average | overall |  average |  overall |  average  |  overall  |
+--------------+--------------+----------+---------+---------+----------+----------+-----------+-----------+
`

func TestParsePerftest(t *testing.T) {
	for name, test := range map[string]struct {
		figures string
		want    speed
	}{
		"1.22 latency": {
			"   100    155.669  1068.251  5509.040        0.01       0.00         936         182\n",
			speed{155.669, 0},
		},
		"1.22 bandwidth": {
			"   100      0.160  1629.531  1629.531      613.67     613.67         614         614\n",
			speed{0.16, 0.643479634},
		},
		"1.13 latency": {
			"   100    121.446  4439.515  4439.515        0.00       0.00         225         225\n",
			speed{121.446, 0},
		},
		"1.13 bandwidth": {
			"   100      0.151  2218.649  2218.649      450.72     450.72         451         451\n",
			speed{0.151, 0.472614175},
		},
		"after a warning": {
			"[1.5] [vm:7:0] parser.c:20 UCX WARN unused\n 9 1 2 3 4 1000 6 7",
			speed{1, 1.048576},
		},
	} {
		got, err := parsePerftest(perftestHeader + test.figures)
		if err != nil || got.micros != test.want.micros || math.Abs(got.rate-test.want.rate) > 1e-8 {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, test.want)
		}
	}
	if got, err := parsePerftest(perftestHeader); err == nil {
		t.Errorf("a header alone gave %+v", got)
	}
}

func TestIterationsLastAsLongAsOurs(t *testing.T) {
	// Half a round trip of 1 µs, and a megabyte in 100 µs.
	if got := (transfer{latency: true, size: 8}).iterations(speed{rate: 0.008}); got != 200_000 {
		t.Errorf("%d round trips", got)
	}
	if got := (transfer{size: 1e6}).iterations(speed{rate: 10}); got != 4000 {
		t.Errorf("%d messages", got)
	}
}
