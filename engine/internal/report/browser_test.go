package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"scenariorunner/engine/internal/results"
	"scenariorunner/native/setup/setuptest"
)

// browser drives one tab of a headless Chromium by the DevTools protocol, over pipes.
type browser struct {
	commands *os.File
	replies  *bufio.Reader
	lastID   int
	session  string
	loaded   bool
	// complaints holds the page's exceptions, and what its security policy refused.
	complaints []string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	home := t.TempDir()
	chromium := exec.Command(setuptest.Tool(t, "chromium"), "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--disable-gpu",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	theirInput, commands, err := os.Pipe()
	must(t, err)
	replies, theirOutput, err := os.Pipe()
	must(t, err)
	chromium.ExtraFiles = []*os.File{theirInput, theirOutput}
	chromium.Env = append(os.Environ(), "HOME="+home)
	// Wait then lasts until the last of its processes has let go of this, and so of the folder.
	chromium.Stderr = io.Discard
	chromium.WaitDelay = 10 * time.Second
	must(t, chromium.Start())
	must(t, errors.Join(theirInput.Close(), theirOutput.Close(), replies.SetDeadline(time.Now().Add(5*time.Minute))))
	t.Cleanup(func() {
		// Chromium ends when its commands do.
		must(t, commands.Close())
		stuck := time.AfterFunc(30*time.Second, func() { _ = chromium.Process.Kill() })
		_ = chromium.Wait()
		stuck.Stop()
		must(t, replies.Close())
	})
	b := &browser{commands: commands, replies: bufio.NewReader(replies)}
	tab := b.call(t, "Target.createTarget", object{"url": "about:blank"})
	b.session = b.call(t, "Target.attachToTarget", object{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(t, domain+".enable", object{})
	}
	return b
}

func (b *browser) call(t *testing.T, method string, params object) object {
	t.Helper()
	b.lastID++
	command := object{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	must(t, err)
	_, err = b.commands.Write(append(text, 0))
	must(t, err)
	for {
		if id, result := b.receive(t); id == b.lastID {
			return result
		}
	}
}

func (b *browser) receive(t *testing.T) (id int, result object) {
	t.Helper()
	text, err := b.replies.ReadBytes(0)
	must(t, err)
	var message struct {
		ID            int
		Method        string
		Result, Error object
	}
	must(t, json.Unmarshal(text[:len(text)-1], &message))
	switch {
	case message.Error != nil, message.Result["exceptionDetails"] != nil:
		t.Fatalf("%s", text)
	case message.Method == "Page.loadEventFired":
		b.loaded = true
	case message.Method == "Runtime.exceptionThrown", message.Method == "Log.entryAdded":
		b.complaints = append(b.complaints, string(text))
	}
	return message.ID, message.Result
}

// show opens the run's page. The test fails if the browser has a complaint by its end.
func (b *browser) show(t *testing.T, run *results.Run) {
	path := filepath.Join(t.TempDir(), "report.html")
	write(t, Paths{HTML: path}, run)
	b.loaded = false
	b.call(t, "Page.navigate", object{"url": "file://" + path})
	for !b.loaded {
		b.receive(t)
	}
	t.Cleanup(func() {
		for _, complaint := range b.complaints {
			t.Error(complaint)
		}
		b.complaints = nil
	})
}

// helpers are in scope for each expression. After an act, settled waits for the page to answer it.
const helpers = `
	const all = (selector) => [...document.querySelectorAll(selector)];
	const texts = (selector) => all(selector).map((node) => node.textContent).join("|");
	const settled = (act) => new Promise((done) => {
		new MutationObserver(() => done()).observe(document.body, { childList: true, subtree: true });
		act();
	});
	const filter = (text) => settled(() => Object.assign(all("input")[0], { value: text }).dispatchEvent(new Event("input")));
	const click = (selector) => settled(() => all(selector)[0].click());`

// expect checks the value of a script's expression, as text, against want.
func (b *browser) expect(t *testing.T, expression, want string) {
	t.Helper()
	reply := b.call(t, "Runtime.evaluate", object{"expression": "(async () => {" + helpers + "return String((" + expression + "))})()", "awaitPromise": true})
	if got := reply["result"].(object)["value"]; got != want {
		t.Errorf("%s\n got %v\nwant %s", expression, got, want)
	}
}
