package report

import (
	"testing"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
)

// expectPlainSection checks the innermost items under a heading of the summary for browsers without scripts.
func (p tab) expectPlainSection(heading, want string) {
	p.Helper()
	list := `all("#plain h4").find((h4) => h4.textContent === "` + heading + `").nextSibling`
	p.expect(`[...`+list+`.querySelectorAll("b, td, li:not(:has(li))")].map((n) => n.textContent).join("|")`, want)
}

func testWithoutScripts(t *testing.T, b *browser) {
	b.run(t, "without scripts the summary stays", func(p tab) {
		p.blockScripts()
		for run, want := range map[*results.Run]string{
			reporttest.Mixed():  "ucx/sizes.yaml:12:5",
			reporttest.Attack(): "<img src=x",
			hostileSeries(p):    "still failing: ",
			hostileHunt():       "needs: </script>",
		} {
			p.show(run)
			p.expectCount("nav, img, a", 0)
			p.expect(`texts("#plain").includes("`+want+`")`, "true")
		}
	})
	b.run(t, "without scripts a hunt has its settings and files", func(p tab) {
		p.blockScripts()
		run := hunted(lateFinding, crashFinding)
		run.Set = []string{"adapter=vllm"}
		p.show(run)
		p.expectPlainSection("Findings",
			"timeout: late|needs: no variable|seen: in 1 case|scenario: out/late.yaml|not confirmed in C|"+
				"crash: SIGBUS|needs: SEG_SIZE=128k|seen: in 3 cases, on version 1.17, 1.22|scenario: out/bus.yaml|"+
				"confirmed in C: out/bus.c")
		p.expectTexts("#plain h4", "Findings", "Failures", "Machine")
		p.expect(`texts("#plain li").endsWith("|UCX_NET_DEVICES=lo|--set adapter=vllm")`, "true")

		p.show(hunted())
		p.expect(`texts("#plain").includes("passed")`, "false")
	})
	b.run(t, "without scripts each status has its reason", func(p tab) {
		p.blockScripts()
		p.resize(390)
		p.show(reporttest.Mixed())
		p.expectPlainSection("Failed as expected", "fixed in UCX 1.16 (1 case: field/v1.2-xfail)")
		p.expectPlainSection("Unfinished", "interrupted (1 case: field/v1.2-unfinished)")
		p.expectPlainSection("Skipped", "needs a real GPU (1 case: field/v1.2-skip)")
		p.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	})
	b.run(t, "without scripts the causes lead", func(p tab) {
		p.blockScripts()
		p.show(twoCauses())
		p.expect(`all("#plain h4")[0].textContent`, "Causes")
		p.expectPlainSection("Causes",
			"3 failed: mismatch: the data differs|3 cases of broken: all have size ≥ 4KiB and tls=tcp|"+
				"2 failed: timeout: no reply|2 cases of broken: all have size=8")
	})
	b.run(t, "without scripts half a scenario has not passed", func(p tab) {
		p.blockScripts()
		p.show(halfOfShards(reporttest.Case("a", results.Pass)))
		p.expectPlainSection("Scenarios", "⛔ passed so far|a|1 passed|")
	})
}
