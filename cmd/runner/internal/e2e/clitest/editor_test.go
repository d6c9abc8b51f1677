package clitest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"scenariorunner/native/setup/setuptest"
)

// editor speaks the Language Server Protocol to yaml-language-server.
type editor struct {
	t      *testing.T
	in     io.Writer
	out    *bufio.Reader
	lastID int
}

type object = map[string]any

// message is a request, a reply or a notification from the server. A reply has no Method, and a notification no ID.
type message struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
}

func startEditor(t *testing.T) *editor {
	path := setuptest.Tool(t, "yaml-language-server")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, path, "--stdio")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
	})
	e := &editor{t: t, in: in, out: bufio.NewReader(out)}
	e.ask("initialize", object{"capabilities": object{"workspace": object{"configuration": true}}})
	e.send(object{"method": "initialized", "params": object{}})
	return e
}

func (e *editor) send(m object) {
	m["jsonrpc"] = "2.0"
	data, _ := json.Marshal(m)
	if _, err := fmt.Fprintf(e.in, "Content-Length: %d\r\n\r\n%s", len(data), data); err != nil {
		e.t.Fatal(err)
	}
}

// serverSettings turn on the features under test, and tell the server to fetch no schemas.
var serverSettings = object{
	"validate":           true,
	"hover":              true,
	"completion":         true,
	"schemaStore":        object{"enable": false},
	"kubernetesCRDStore": object{"enable": false},
}

// await reads until a wanted message comes. It answers each request of the server with the settings.
func (e *editor) await(wanted func(message) bool) message {
	for {
		header, err := textproto.NewReader(e.out).ReadMIMEHeader()
		if err != nil {
			e.t.Fatal(err)
		}
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		var m message
		if err := json.NewDecoder(io.LimitReader(e.out, int64(length))).Decode(&m); err != nil {
			e.t.Fatal(err)
		}
		if wanted(m) {
			return m
		}
		if isRequest := m.Method != "" && m.ID != nil; isRequest {
			e.send(object{"id": m.ID, "result": []any{serverSettings, object{}, object{}, object{}, object{}}})
		}
	}
}

// ask sends a request, and gives its result as JSON.
func (e *editor) ask(method string, params object) string {
	e.lastID++
	e.send(object{"id": e.lastID, "method": method, "params": params})
	isReply := func(m message) bool { return m.Method == "" && string(m.ID) == strconv.Itoa(e.lastID) }
	return string(e.await(isReply).Result)
}

// open shows the server a file, and gives its diagnostics.
func (e *editor) open(path, text string) string {
	document := object{"uri": "file://" + path, "languageId": "yaml", "version": 1, "text": text}
	e.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": document}})
	hasDiagnostics := func(m message) bool {
		return m.Method == "textDocument/publishDiagnostics" && strings.Contains(string(m.Params), path)
	}
	return string(e.await(hasDiagnostics).Params)
}

func TestAnEditorGetsHelpFromTheSchema(t *testing.T) {
	e := startEditor(t)
	dir := t.TempDir()
	succeed(t, dir, "runner", "new", "first.yaml")
	starter := read(t, dir+"/first.yaml")
	if got := e.open(dir+"/first.yaml", starter); !strings.Contains(got, `"diagnostics":[]`) {
		t.Errorf("the starter has errors: %s", got)
	}
	modeline, _, _ := strings.Cut(starter, "\n")
	typo := modeline + "\nsteps:\n  - mem.alloc: {size: 1, memroy: host}\n"
	if got := e.open(dir+"/typo.yaml", typo); !strings.Contains(got, "memroy") {
		t.Errorf("an error is not marked: %s", got)
	}

	// The cursor is at the |.
	for i, c := range []struct{ method, text, want string }{
		{"completion", "steps:\n  - ucx.s|", "ucx.send"},
		{"completion", "steps:\n  - mem.alloc:\n      size: 1\n      |", "guard"},
		{"completion", "steps:\n  - mem.alloc:\n      size: 1\n      memory: |", "pinned"},
		{"completion", "steps:\n  - sleep: 1s\n    |", "expect"},
		{"hover", "steps:\n  - sle|ep: 1s", "Waits for a duration"},
		{"hover", "steps:\n  - repeat:\n      ti|mes: 1", "How many rounds"},
	} {
		before, after, _ := strings.Cut(modeline+"\n"+c.text+"\n", "|")
		path := fmt.Sprintf("%s/%d.yaml", dir, i)
		e.open(path, before+after)
		lineStart := strings.LastIndex(before, "\n") + 1
		cursor := object{"line": strings.Count(before, "\n"), "character": len(before) - lineStart}
		params := object{"textDocument": object{"uri": "file://" + path}, "position": cursor}
		if got := e.ask("textDocument/"+c.method, params); !strings.Contains(got, c.want) {
			t.Errorf("%s in %q lacks %q: %.600s", c.method, c.text, c.want, got)
		}
	}
}
