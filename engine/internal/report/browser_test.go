package report

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"scenariorunner/engine/internal/results"
	"scenariorunner/native/setup/setuptest"
)

const windowWidth, windowHeight = 1000, 700

// browser is one tab of a headless Chromium.
type browser struct {
	ctx context.Context
	mu  sync.Mutex
	// complaints holds the page's exceptions, and the refusals of its security policy.
	complaints []error
}

func startBrowser(t *testing.T) *browser {
	limited, stop := context.WithTimeout(context.Background(), 8*time.Minute)
	t.Cleanup(stop)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(setuptest.Tool(t, "chromium")),
		chromedp.Env("HOME="+t.TempDir()),
		chromedp.WSURLReadTimeout(5*time.Minute),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true))
	allocator, stop := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(stop)
	b := &browser{}
	b.ctx, stop = chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			b.complaints = append(b.complaints, errors.New(event.ExceptionDetails.Exception.Description))
		case *log.EventEntryAdded:
			b.complaints = append(b.complaints, errors.New(event.Entry.Text))
		}
	}))
	t.Cleanup(stop)
	must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(windowWidth, windowHeight)))
	// A browser that is killed leaves its temporary files.
	t.Cleanup(func() { _ = chromedp.Cancel(b.ctx) })
	return b
}

// tab is the browser in the hands of one test, which fails if the browser has a complaint by its end.
type tab struct {
	*testing.T
	*browser
}

func (b *browser) run(t *testing.T, name string, test func(p tab)) {
	t.Run(name, func(t *testing.T) {
		t.Cleanup(func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			if err := errors.Join(b.complaints...); err != nil {
				t.Error(err)
			}
			b.complaints = nil
		})
		test(tab{t, b})
	})
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	must(p, chromedp.Do(p.ctx, actions...))
}

// command sends a command of the DevTools protocol, for which chromedp has no action.
func command[P any](name cdp.Command[P, cdp.Empty], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, name, params)
		return err
	})
}

// resize sets the window's width until the test ends.
func (p tab) resize(width int64) {
	p.do(chromedp.EmulateViewport(width, windowHeight))
	p.Cleanup(func() { p.do(chromedp.EmulateViewport(windowWidth, windowHeight)) })
}

// blockScripts keeps pages from running their scripts until the test ends.
func (p tab) blockScripts() {
	block := func(blocked bool) {
		params := emulation.SetScriptExecutionDisabledParams{Value: blocked}
		p.do(command(emulation.SetScriptExecutionDisabled, params))
	}
	block(true)
	p.Cleanup(func() { block(false) })
}

// show opens the run's page.
func (p tab) show(run *results.Run) {
	p.Helper()
	path := filepath.Join(p.TempDir(), "report.html")
	write(p, Paths{HTML: path}, run)
	p.do(chromedp.Navigate("file://" + path))
}

// helpers are in scope for each expression. After an act, settled waits for the page to answer it.
const helpers = `
	const all = (selector) => [...document.querySelectorAll(selector)];
	const texts = (selector) => all(selector).map((node) => node.textContent).join("|");
	const box = (selector, i = 0) => all(selector).at(i).getBoundingClientRect();
	const styles = (selector, property) =>
		all(selector).map((node) => getComputedStyle(node)[property]).join("|");
	const onTop = (node) => {
		const { x, y, width, height } = node.getBoundingClientRect();
		return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
	};
	const settled = (act) => new Promise((done) => {
		new MutationObserver(() => done()).observe(document.body, { childList: true, subtree: true });
		act();
	});
	const filter = (text) => settled(() => {
		const [searchBox] = all("input");
		searchBox.value = text;
		searchBox.dispatchEvent(new Event("input"));
	});
	const click = (selector) => settled(() => all(selector)[0].click());`

func evaluate[T any](p tab, expression string) T {
	p.Helper()
	script := "(async () => {" + helpers + "return (" + expression + ")})()"
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

// expect checks the value of a script's expression, as text, against want.
func (p tab) expect(expression, want string) {
	p.Helper()
	if got := evaluate[string](p, "String(("+expression+"))"); got != want {
		p.Errorf("%s\n got %v\nwant %s", expression, got, want)
	}
}

// near gives a point just inside the top left corner of the first such element.
func (p tab) near(selector string) (x, y float64) {
	p.Helper()
	p.act(`all("` + selector + `")[0].scrollIntoView({block: "nearest"})`)
	at := evaluate[[2]float64](p, `[box("`+selector+`").x + 14, box("`+selector+`").y + 10]`)
	return at[0], at[1]
}

// act runs a script's expression for its effect.
func (p tab) act(expression string) {
	p.Helper()
	evaluate[bool](p, expression+", true")
}

// filter types a text into the filter, and waits for the page to answer.
func (p tab) filter(text string) {
	p.Helper()
	p.act("await filter(" + strconv.Quote(text) + ")")
}

// click clicks the first such element, and waits for the page to answer.
func (p tab) click(selector string) {
	p.Helper()
	p.act("await click(" + strconv.Quote(selector) + ")")
}

// expectTexts checks the texts of all such elements, in the page's order.
func (p tab) expectTexts(selector string, want ...string) {
	p.Helper()
	p.expect("texts("+strconv.Quote(selector)+")", strings.Join(want, "|"))
}

// expectCount checks the number of such elements.
func (p tab) expectCount(selector string, want int) {
	p.Helper()
	p.expect("all("+strconv.Quote(selector)+").length", strconv.Itoa(want))
}
