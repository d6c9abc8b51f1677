package report

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// frozenPeer gives a case that waits 30 s for a frozen peer, after many short steps.
func frozenPeer(shortSteps int) results.Case {
	c := reporttest.Case("frozen", results.Fail)
	for i := range shortSteps {
		short := results.Step{Line: 1, Op: "assert", Process: "main", StartUS: float64(i), ElapsedUS: 1}
		c.Steps = append(c.Steps, short)
	}
	c.Steps = append(c.Steps,
		results.Step{Line: 2, Op: "x.send", Process: "main", StartUS: 1000, ElapsedUS: 20},
		results.Step{Line: 3, Op: "proc.kill", Process: "peer", StartUS: 1100, ElapsedUS: 20},
		results.Step{Line: 4, Op: "x.wait", Process: "main", StartUS: 1200, ElapsedUS: 20},
		results.Step{Line: 5, Op: "proc.kill", Process: "peer", StartUS: 1300, ElapsedUS: 20},
		results.Step{Line: 6, Op: "x.recv", Process: "main", StartUS: 1400, ElapsedUS: 20},
		results.Step{Line: 7, Op: "proc.kill", Process: "peer", StartUS: 1500, ElapsedUS: 20},
		results.Step{Line: 8, Op: "x.wait", Process: "main", StartUS: 1600, ElapsedUS: 30e6})
	last := &c.Steps[len(c.Steps)-1]
	last.Error = "timeout"
	last.Failed = true
	c.Events = []results.Event{
		{Kind: results.Request, Process: "main", Line: 2, StartUS: 1010, ElapsedUS: 200},
		{Kind: results.Freeze, Process: "peer", Line: 3, StartUS: 1110, ElapsedUS: 200},
		{Kind: results.Request, Process: "main", Line: 6, StartUS: 1410, ElapsedUS: 31e6, Open: true},
		{Kind: results.Kill, Process: "peer", Line: 7, StartUS: 1510},
	}
	return c
}

// expectFailedStepInView checks that the failed step can be seen without scrolling its frame.
func (p tab) expectFailedStepInView() {
	p.Helper()
	p.act(`all(".lane-frame")[0].scrollIntoView({block: "center"})`)
	p.act(`await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))`)
	p.expect(`onTop(all(".failed-row b")[0])`, "true")
	p.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
}

func testTimelines(t *testing.T, b *browser) {
	for _, scripts := range []string{"on", "off"} {
		b.run(t, "a timeline marks each state, with scripts "+scripts, func(p tab) {
			if scripts == "off" {
				p.blockScripts()
			}
			p.show(reporttest.Run(frozenPeer(0)))
			p.expectTexts(".lanes thead th", "start, ms", "main", "peer")
			p.expectTexts(".lanes td:nth-child(3) :is(.lane-freeze, .lane-death)",
				"frozen", "resumed after 200µs", "■ killed")
			p.expectTexts(".lanes td:nth-child(2) .lane-request", "○ request of line 2 opens",
				"● request of line 2 ends after 200µs", "○ request of line 6 opens, and is never seen to end")
			p.expectTexts(".failed-row .lane-step", "x.wait line 8 30.0s ✕ failed: timeout")
			p.expectTexts(".last-row td", "1 request still open", "not running")

			const rowsWith = `all(".lanes tbody tr").map((row) => +!!row.querySelector(%q)).join("")`
			p.expect(fmt.Sprintf(rowsWith, ".has-requests:nth-child(2)"), "11101111")
			p.expect(fmt.Sprintf(rowsWith, ".is-frozen:nth-child(3)"), "01110000")
			p.expect(fmt.Sprintf(rowsWith, ".is-dead:nth-child(3)"), "00000011")
			p.expect(`all(".lane-step").every((step) => step.offsetWidth > 100 && step.offsetHeight > 12)`, "true")
		})
	}
	b.run(t, "a death that shows when the case ends is not blamed on the last step's process", func(p tab) {
		c := frozenPeer(0)
		c.Failure.Phase = "case_end"
		c.Failure.Proc = "peer"
		p.show(reporttest.Run(c))
		p.expectTexts(".lanes figcaption",
			"7 steps, with time running down. The failure showed in peer only during cleanup.")
	})
	b.run(t, "a long timeline starts at its failure, and the keyboard scrolls it", func(p tab) {
		p.resize(390)
		p.show(reporttest.Run(frozenPeer(193)))
		p.expectFailedStepInView()
		p.expect(`all(".lane-frame").map((frame) => frame.scrollWidth <= frame.clientWidth)`, "true")
		p.act(`all(".lanes")[0].closest("details").querySelector("summary").focus()`)
		p.do(chromedp.KeyEvent(kb.Tab))
		p.expect(`document.activeElement.className`, "lane-frame")
		p.act(`window.scrolled = new Promise((done) => (document.activeElement.onscroll = done))`)
		p.do(chromedp.KeyEvent(kb.PageUp))
		p.act(`await window.scrolled`)
	})
	b.run(t, "the filter finds the words of a timeline", func(p tab) {
		p.show(reporttest.Run(reporttest.Case("other", results.Fail), frozenPeer(0)))
		p.filter("killed")
		p.expectCount(".lanes", 1)
		p.expect(`all("main")[0].textContent.includes("1 of 2 cases")`, "true")
	})
	b.run(t, "a failure in the last of many lanes is in view", func(p tab) {
		c := frozenPeer(30)
		for i := range 30 {
			c.Steps[i].Process = fmt.Sprint("rank", i)
		}
		p.resize(390)
		p.show(reporttest.Run(c))
		p.expectFailedStepInView()
	})
	b.run(t, "a case past the room for timelines says so", func(p tab) {
		var cases []results.Case
		for i := range 60 {
			c := frozenPeer(193)
			c.ID = fmt.Sprintf("frozen[n=%d]", i)
			cases = append(cases, c)
		}
		p.show(reporttest.Run(cases...))
		p.expectCount(".lanes", 1)
		p.filter("frozen[n=59]")
		p.expectCount(".lanes", 0)
		p.expect(`all("main")[0].textContent.includes("no room for the timeline")`, "true")
	})
}
