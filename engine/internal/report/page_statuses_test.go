package report

import (
	"strings"
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// halfOfShards gives a merge that has only the first of two shards.
func halfOfShards(cases ...results.Case) *results.Run {
	run := reporttest.Run(cases...)
	run.Shards = []results.Shard{{Index: 1, Count: 2}}
	run.Merged = true
	return run
}

// twoCauses gives a matrix in which the smallest size times out, and the other sizes have wrong data over TCP.
func twoCauses() *results.Run {
	statusOf := func(cell string) results.Status {
		size, tls, _ := strings.Cut(cell, ",")
		return failsIf(size == "size=8" || size != "size=64" && tls == "tls=tcp")
	}
	cases := matrix("broken", statusOf, "size=8 64 4096 65536 1048576", "tls=sm tcp")
	for _, c := range cases {
		switch {
		case c.Failure == nil:
		case c.Axes[0].Value == "8":
			c.Failure.Title = "timeout: no reply"
			c.Failure.Message = "ten lines" + strings.Repeat("\n  of offsets", 10)
		default:
			c.Failure.Title = "mismatch: the data differs"
		}
	}
	return reporttest.Run(cases...)
}

func testCauses(t *testing.T, b *browser) {
	b.run(t, "the first screen has each cause, and what its cases share", func(p tab) {
		p.show(twoCauses())
		p.expectTexts("#causes summary > *",
			"3 failed", "mismatch: the data differs", "3 cases of broken: all have size ≥ 4KiB and tls=tcp",
			"2 failed", "timeout: no reply", "2 cases of broken: all have size=8")
		p.expect(`box("#causes").bottom < innerHeight`, "true")
		p.click("#causes details:last-child summary")
		p.expectTexts("#causes .row .name", "broken[size=8,tls=sm]", "broken[size=8,tls=tcp]")
		p.filter("size<=4KiB tls=tcp")
		p.expectTexts("#causes .where", "broken[size=8,tls=tcp]", "broken[size=4KiB,tls=tcp]")
	})
	b.run(t, "an excused failure is no cause", func(p tab) {
		cases := matrix("s", func(string) results.Status { return results.Fail }, "n=1 2")
		for i := range cases {
			cases[i].Failure.Excused = true
			cases[i].OtherFailures = []*results.Failure{{Code: "crash", Title: "crash: SIGBUS"}}
		}
		p.show(reporttest.Run(cases...))
		p.expectTexts("#causes .cause", "crash: SIGBUS")
	})
}

func testStatuses(t *testing.T, b *browser) {
	pass := reporttest.Case("a", results.Pass, "n=1")
	b.run(t, "with a shard missing, no scenario and no count is green", func(p tab) {
		p.show(halfOfShards(pass))
		p.expect(greenParts, "")
		p.click("#scenarios summary")
		p.expectTexts("#scenarios .folded > p:nth-child(2)", "It may have more cases, with 1 of 2 shards not here.")
		p.expectTexts("#scenarios summary .badge", "passed so far")
		p.expectTexts("header .legend > span", "1 passed", "1 of 2 shards not here")
		p.act("scrollTo(0, 1e6)")
		p.expectTexts("#verdict .tag", "Incomplete", "1 of 2 shards not here")
		p.expect(`all("#verdict .tag").every(onTop)`, "true")

		p.show(halfOfShards(pass, reporttest.Case("b", results.Fail)))
		p.expect(greenParts, "")
		p.expectTexts("#verdict .tag", "Failed: 1 of 2 cases", "1 of 2 shards not here")
	})
	b.run(t, "no filter turns a scenario green", func(p tab) {
		p.show(reporttest.Run(pass, reporttest.Case("a", results.Fail, "n=2")))
		p.filter("passed")
		p.expectTexts("#scenarios summary > *", "failed", "a", "1 passed, of 2 cases")
	})
	b.run(t, "unexpected passes and unfinished cases", func(p tab) {
		xpass := reporttest.Case("a", results.XPass, "n=2")
		unfinished := reporttest.Case("a", results.Unfinished, "n=3")
		p.show(reporttest.Run(pass, xpass, unfinished))
		p.expectTexts("h1, .chip", "Failed: 1 of 3 cases", "1 passed unexpectedly", "1 unfinished", "1 passed")
		p.expectTexts("#failures :is(.badge, p)",
			"passed unexpectedly", "passed, but is marked xfail: fixed in UCX 1.16")
		p.expectTexts(".cell", "✓", "!", "…")
		p.expectTexts("#unfinished summary > *", "interrupted", "1 case of a")

		p.show(reporttest.Run(pass, unfinished))
		p.expect(greenParts, "")
		p.expectTexts("h1, #scenarios summary .badge", "Incomplete", "unfinished")
	})
	b.run(t, "a flaky case shows its failed attempt", func(p tab) {
		p.show(reporttest.Run(pass, reporttest.Case("a", results.Flaky, "n=2")))
		p.expectTexts("h1, #failures :is(h2, .badge, p)", "Passed, with 1 flaky case",
			"Flaky cases", "flaky", "passed only on attempt 2", "truncated: ucx.recv: 8192 bytes came")
		p.expectTexts("#scenarios summary .badge", "flaky")
	})
	b.run(t, "sizes, counts and statuses have one spelling", func(p tab) {
		run := nights(p, 2, func(int) []results.Case {
			cases := reporttest.Mixed().Cases
			cases[5].Steps = []results.Step{{Line: 12, Op: "ucx.recv", Process: "peer"}}
			return append(cases, matrix("many", passing, "n="+upTo(1200))...)
		})
		// Commands and ids are to be copied, and the rest are the user's own words.
		const ownWords = `(() => {
			const page = document.body.cloneNode(true);
			page.querySelectorAll("code, pre, script").forEach((node) => node.remove());
			const titles = [...page.querySelectorAll("[title]")].map((node) => node.title);
			return [page.textContent, ...titles].join(" ").replace(/v1.2-\w+|marked xfail/g, "");
		})()`
		const otherSpellings = ownWords + `.match(/size(=| . )\d{4}|\d,\d{3}|xfail|xpass|\b(pass|fail|skip)\b/gi)`
		p.show(run)
		p.expect(otherSpellings, "null")
		p.expect(`texts("h1, .chip.pass, #matches")`, "Failed: 3 of 1244 cases|1237 passed|1244 of 1244 cases")
		p.blockScripts()
		p.show(run)
		p.expect(otherSpellings, "null")
	})
}
