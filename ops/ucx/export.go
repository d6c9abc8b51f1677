package ucx

import (
	_ "embed"
	"errors"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/memory"
)

// cSource drives UCX as this package and native/ucx do. A change to their calls belongs there too.
//
//go:embed c/ucx.c
var cSource string

var cLibrary = &ops.CLibrary{
	Source: cSource, Needs: []*ops.CLibrary{memory.CBuffers}, Link: []string{"-lucp", "-lucs"},
	Locate:    locateForCompiler,
	Variables: map[string]string{"UCX_NET_DEVICES": "lo"},
}

// locateForCompiler gives the flags with which cc builds a program against a machine's UCX, and has it load that UCX.
func locateForCompiler(h ops.Host) ([]string, error) {
	path := h.Record.Text(pathKey)
	if path == "" {
		return nil, errors.New("no UCX was found")
	}
	libraries := filepath.Dir(path)
	prefix := filepath.Dir(libraries)
	if strings.Contains(filepath.Base(libraries), "-linux-") {
		prefix = filepath.Dir(prefix) // Debian has a folder for each platform under lib.
	}
	return []string{
		"-I" + filepath.Join(prefix, "include"), "-L" + libraries,
		// Unlike a RUNPATH, an RPATH also serves for what libucp itself needs.
		"-Wl,--disable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", libraries,
	}, nil
}

// The features of cLibrary.
const (
	cListener = "LISTENER"
	cOneSided = "ONE_SIDED"
	cActive   = "ACTIVE_MESSAGES"
)

func init() {
	openOp.Export, connectOp.Export, acceptOp.Export, closeOp.Export = exportOpen, exportConnect, exportAccept, exportClose
	sendOp.Export, recvOp.Export, probeOp.Export, waitOp.Export = exportSend, exportRecv, exportProbe, exportWait
	amSendOp.Export, amRecvOp.Export, registerOp.Export, deregisterOp.Export = exportAMSend, exportAMRecv, exportRegister, exportDeregister
	putOp.Export = func(c ops.CWriter, a putArgs) error { return exportTransfer(c, "PUT", a) }
	getOp.Export = func(c ops.CWriter, a getArgs) error { return exportTransfer(c, "GET", putArgs(a)) }
	// Where UCX cannot connect, the program fails at the step that tries.
	requireOp.Export = func(ops.CWriter, requireArgs) error { return nil }
	flushOp.Export = func(c ops.CWriter, a connArgs) error { return call(c, "flush_conn", a.Conn.Handle) }
	infoOp.Export = func(c ops.CWriter, a infoArgs) error { return call(c, "describe_conn", a.Conn.Handle, "failed") }
	testOp.Export = func(c ops.CWriter, a requestArgs) error { return call(c, "test_request", a.Request.Handle, "done") }
	cancelOp.Export = func(c ops.CWriter, a requestArgs) error { return call(c, "cancel_request", a.Request.Handle) }
	progressOp.Export = func(c ops.CWriter, a managerArgs) error { return call(c, "progress_fully", a.Manager.Handle) }
	fenceOp.Export = func(c ops.CWriter, a managerArgs) error {
		c.Use(cLibrary, cOneSided)
		return call(c, "fence", a.Manager.Handle)
	}
}

// call writes a step that is one function of one handle.
func call(c ops.CWriter, function ops.CExpr, h ops.Handle, fields ...string) error {
	c.Do(h, "%v(%v);", function, h)
	gives(c, fields...)
	return nil
}

func gives(c ops.CWriter, fields ...string) {
	for _, field := range fields {
		c.Gives(field, ops.CExpr("got."+field))
	}
}

// cHost is the one address of a program. With socket it has no port at all: its processes swap their workers' addresses in memory.
const cHost = "127.0.0.1"

func cPort(argument string, address ops.Address) (int, error) {
	host, port, _ := net.SplitHostPort(string(address))
	if host != cHost && !strings.EqualFold(host, "localhost") {
		return 0, ops.Mistakef(argument, "another host than %s", cHost)
	}
	return strconv.Atoi(port)
}

// A manager's stand-in has the id of its handle as its Identity.
func exportOpen(c ops.CWriter, a openArgs) error {
	port, err := cPort("listen", a.Listen.Or(cHost+":0"))
	if err != nil {
		return err
	}
	settings := []ops.CExpr{ops.CExpr(".bootstrap = " + strings.ToUpper(a.Bootstrap))}
	for _, option := range []struct {
		given bool
		text  ops.CExpr
	}{
		{a.ErrorMode == "peer", ".peer_errors = true"}, {!a.ErrorCallback, ".no_error_callback = true"},
		{a.Progress == "manual", ".manual_progress = true"}, {port != 0, c.Expr(".port = %v", port)},
	} {
		if option.given {
			settings = append(settings, option.text)
		}
	}
	if c.Use(cLibrary); a.Bootstrap != socketBootstrap {
		c.Use(cLibrary, cListener)
	}
	standIn := &manager{peerErrors: a.ErrorMode == "peer", contact: contact{Bootstrap: a.Bootstrap}}
	m := c.Declare(ops.CHandle{Type: "manager", Shared: true, OwnThread: true, StandIn: standIn})
	standIn.Identity = m.ID
	c.Do(m, "open_manager(%v, (struct settings){%v});", m, settings)
	c.AtEnd(m, ops.CSettle, m, "settle(%v);", m)
	c.AtEnd(m, ops.CClose, m, "release_manager(%v);", m)
	c.Gives("host", cHost)
	return nil
}

// handle gives that of a manager's stand-in.
func (m *manager) handle() ops.Handle { return ops.Handle{ID: m.Identity} }

func exportConnect(c ops.CWriter, a connectArgs) error {
	m, to := a.From.Get(), a.To.Manager.Value.Get()
	if to != nil && (m.Bootstrap != to.Bootstrap || m.peerErrors != to.peerErrors && !m.raw()) {
		return ops.Errorf(ops.Invalid, "the two managers do not agree on bootstrap and error_mode")
	}
	k := c.Declare(ops.CHandle{Type: "conn", On: a.From.Handle, StandIn: &conn{manager: m}})
	if gives(c, "id", "cached"); to != nil {
		c.Do(k, "%v = connect_to(%v, %v, %v);", k, a.From.Handle, to.handle(), a.Fresh)
		return nil
	}
	port, err := cPort("to", a.To.Address.Value)
	c.Do(k, "%v = connect_to_port(%v, %v, %v);", k, a.From.Handle, port, a.Fresh)
	return err
}

func exportAccept(c ops.CWriter, a acceptArgs) error {
	m := a.Manager.Handle
	k := c.Declare(ops.CHandle{Type: "conn", On: m, StandIn: &conn{manager: a.Manager.Get()}})
	if gives(c, "id"); !a.Tag.Set {
		c.Do(k, "%v = next_peer(%v);", k, m)
		return nil
	}
	c.Do(k, "%v = accept_message(%v, %v, %v);", k, m, cPattern(c, a.Manager.Get(), a.Tag.Value, a.Mask), cData(c, a.Buffer, nil, 0))
	gives(c, "length", "tag", "value")
	return nil
}

func cPattern(c ops.CWriter, m *manager, tag uint64, mask ops.Opt[uint64]) ops.CExpr {
	return c.Expr("%v, %v", tag, mask.Or(m.wholeMask()))
}

// cData is [request.carry] in C.
func cData(c ops.CWriter, buffer ops.Opt[ops.Ref[*ops.Buffer]], vector []ops.Ref[*ops.Buffer], value uint64) ops.CExpr {
	var parts []ops.Handle
	for _, part := range vector {
		parts = append(parts, part.Handle)
	}
	if buffer.Set {
		return c.Expr("BUFFER(%v)", buffer.Value.Handle)
	} else if parts != nil {
		return c.Expr("IOV(%v)", parts)
	}
	return c.Expr("VALUE(%v)", value)
}

// post writes a step that posts a request. It names the request if the op's result is that.
func post(c ops.CWriter, on ops.Handle, posting ops.CExpr, v verb, waits, hasBuffer bool) {
	if waits && v != sending {
		c.Do(on, "complete(%v);", posting)
		gives(c, "length", "tag", "value")
		return
	}
	standIn := &request{verb: v}
	if hasBuffer {
		standIn.buffers = []*ops.Buffer{nil}
	}
	r := c.Declare(ops.CHandle{Type: "request", On: on, StandIn: standIn})
	if c.Do(on, "%v = %v;", r, posting); waits {
		c.Do(on, "complete(%v);", r)
	}
}

func exportSend(c ops.CWriter, a sendArgs) error {
	value, err := wholeValue(a.Value.Value)
	data := cData(c, a.Buffer, a.Buffers.Value, value)
	post(c, a.Conn.Handle, c.Expr("tag_send(%v, %v, %v, %v)", a.Conn.Handle, a.Tag, data, a.Sync), sending, a.Wait, !a.Value.Set)
	return err
}

func exportRecv(c ops.CWriter, a recvArgs) error {
	matching, data := cPattern(c, a.Conn.Get().manager, a.Tag, a.Mask), cData(c, a.Buffer, a.Buffers.Value, 0)
	post(c, a.Conn.Handle, c.Expr("tag_receive(%v, %v, %v)", a.Conn.Handle, matching, data), receiving, a.Wait, a.Buffer.Set || a.Buffers.Set)
	return nil
}

func exportAMSend(c ops.CWriter, a amSendArgs) error {
	c.Use(cLibrary, cActive)
	value, err := wholeValue(a.Value.Value)
	post(c, a.Conn.Handle, c.Expr("am_send(%v, %v, %v)", a.Conn.Handle, a.ID, cData(c, a.Buffer, nil, value)), sending, a.Wait, a.Buffer.Set)
	return err
}

func exportAMRecv(c ops.CWriter, a amRecvArgs) error {
	c.Use(cLibrary, cActive)
	post(c, a.Manager.Handle, c.Expr("am_receive(%v, %v, %v)", a.Manager.Handle, a.ID, cData(c, a.Buffer, nil, 0)), receiving, a.Wait, a.Buffer.Set)
	return nil
}

func exportProbe(c ops.CWriter, a probeArgs) error {
	c.Do(a.Conn.Handle, "probe(%v, %v, %v);", a.Conn.Handle, cPattern(c, a.Conn.Get().manager, a.Tag, a.Mask), a.Wait)
	gives(c, "found", "length", "tag")
	return nil
}

func exportWait(c ops.CWriter, a waitArgs) error {
	if a.Conn.Set {
		return call(c, "wait_for_conn", a.Conn.Value.Handle)
	}
	fields := []string{"length", "tag", "value"}
	if r := a.Request.Value.Get(); r.verb == putting {
		fields = fields[:1]
	} else if r.buffers != nil {
		fields = fields[:2]
	}
	return call(c, "wait_for_request", a.Request.Value.Handle, fields...)
}

func exportClose(c ops.CWriter, a closeArgs) error {
	switch force := a.Mode == "force"; {
	case a.Manager.Set:
		c.Do(a.Manager.Value.Handle, "close_manager(%v, %v);", a.Manager.Value.Handle, force)
	case force && !a.Conn.Value.Get().manager.peerErrors:
		return ops.Errorf(ops.Invalid, "UCX forces a connection closed only with peer error handling")
	default:
		c.Do(a.Conn.Value.Handle, "close_conn(%v, %v);", a.Conn.Value.Handle, force)
	}
	return nil
}

func exportRegister(c ops.CWriter, a registerArgs) error {
	c.Use(cLibrary, cOneSided)
	key := regionKey{Span: a.Buffer.Get().Span}
	g := c.Declare(ops.CHandle{Type: "region", Shared: true, On: a.Manager.Handle, StandIn: &remoteRegion{regionKey: key}})
	c.Do(g, "register_buffer(%v, %v, %v);", g, a.Manager.Handle, a.Buffer.Handle)
	c.AtEnd(g, ops.CClose, g, "deregister(%v);", g)
	c.Gives("size", int(key.Span.Size))
	return nil
}

func exportDeregister(c ops.CWriter, a deregisterArgs) error {
	return call(c, "deregister", a.Region.Handle)
}

func exportTransfer(c ops.CWriter, macro ops.CExpr, a putArgs) error {
	k, local, remote := a.Conn.Get(), a.Local.Get(), a.Remote.Get()
	list, err := a.Pieces.Value.Resolve(false, local.Span.Size, remote.Span.Size)
	if err != nil {
		return err
	}
	var items []ops.CExpr
	s := a.Pieces.Value.Stride.Value
	pieces := c.Expr("STRIDE(%v, %v, %v, %v)", s.Count, s.Size, s.Local.Or(s.Size), s.Remote.Or(s.Size))
	for i := 0; !a.Pieces.Value.Stride.Set && i < len(list); i++ {
		items = append(items, c.Expr("{%v, %v, %v}", list[i].Local, list[i].Remote, list[i].Size))
	}
	if items != nil {
		pieces = c.Expr("PIECES(%v)", items)
	}
	post(c, a.Conn.Handle, c.Expr("%v(%v, %v, %v, %v)", macro, a.Conn.Handle, a.Local.Handle, a.Remote.Handle, pieces), putting, a.Wait, true)
	m := k.manager.handle()
	c.AtEnd(a.Remote.Handle, ops.CDrain, m, "drain(%v, %v);", m, a.Remote.Handle)
	return nil
}
