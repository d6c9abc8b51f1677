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
	Source:    cSource,
	Needs:     []*ops.CLibrary{memory.CBuffers},
	Link:      []string{"-lucp", "-lucs"},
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
		// Unlike a RUNPATH, an RPATH also serves for the libraries that libucp itself needs.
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
	openOp.Export = exportOpen
	connectOp.Export = exportConnect
	acceptOp.Export = exportAccept
	closeOp.Export = exportClose
	sendOp.Export = exportSend
	recvOp.Export = exportRecv
	probeOp.Export = exportProbe
	waitOp.Export = exportWait
	amSendOp.Export = exportAMSend
	amRecvOp.Export = exportAMRecv
	registerOp.Export = exportRegister
	putOp.Export = func(c ops.CWriter, a putArgs) error { return exportTransfer(c, "PUT", a) }
	getOp.Export = func(c ops.CWriter, a getArgs) error { return exportTransfer(c, "GET", putArgs(a)) }

	// Where UCX cannot connect, the program fails at the step that tries.
	requireOp.Export = func(ops.CWriter, requireArgs) error { return nil }

	// Each of the other ops is one function of one handle.
	deregisterOp.Export = func(c ops.CWriter, a deregisterArgs) error {
		return writeCall(c, "deregister", a.Region.Handle)
	}
	flushOp.Export = func(c ops.CWriter, a connArgs) error {
		return writeCall(c, "flush_conn", a.Conn.Handle)
	}
	infoOp.Export = func(c ops.CWriter, a infoArgs) error {
		return writeCall(c, "describe_conn", a.Conn.Handle, "failed")
	}
	testOp.Export = func(c ops.CWriter, a requestArgs) error {
		return writeCall(c, "test_request", a.Request.Handle, "done")
	}
	cancelOp.Export = func(c ops.CWriter, a cancelArgs) error {
		return writeCall(c, "cancel_request", a.Request.Handle)
	}
	progressOp.Export = func(c ops.CWriter, a managerArgs) error {
		return writeCall(c, "progress_fully", a.Manager.Handle)
	}
	fenceOp.Export = func(c ops.CWriter, a managerArgs) error {
		c.Use(cLibrary, cOneSided)
		return writeCall(c, "fence", a.Manager.Handle)
	}
}

// writeCall writes a step that is one function of one handle, and has those fields in its result.
func writeCall(c ops.CWriter, function ops.CExpr, h ops.Handle, fields ...string) error {
	c.Do(h, "%v(%v);", function, h)
	gives(c, fields...)
	return nil
}

// gives says that the step's result has the fields, which the C leaves in its variable got.
func gives(c ops.CWriter, fields ...string) {
	for _, field := range fields {
		c.Gives(field, ops.CExpr("got."+field))
	}
}

// cHost is the only address that an exported program uses. With bootstrap: socket it opens
// no port at all: its processes swap their workers' addresses in shared memory.
const cHost = "127.0.0.1"

// cPort gives the port of an argument's address, whose host must be [cHost].
func cPort(argument string, address ops.Address) (int, error) {
	host, port, _ := net.SplitHostPort(string(address))
	if host != cHost && !strings.EqualFold(host, "localhost") {
		return 0, ops.Mistakef(argument, "another host than %s", cHost)
	}
	return strconv.Atoi(port)
}

func exportOpen(c ops.CWriter, a openArgs) error {
	port, err := cPort("listen", a.Listen.Or(cHost+":0"))
	if err != nil {
		return err
	}
	c.Use(cLibrary)
	if a.Bootstrap != socketBootstrap {
		c.Use(cLibrary, cListener)
	}
	standIn := &manager{peerErrors: a.ErrorMode == "peer", contact: contact{Bootstrap: a.Bootstrap}}
	opened := c.Declare(ops.CHandle{Type: "manager", Shared: true, OwnThread: true, StandIn: standIn})
	standIn.Identity = opened.ID // See [manager.handle].
	c.Do(opened, "open_manager(%v, (struct settings){%v});", opened, cSettings(c, a, port))
	c.AtEnd(opened, ops.CSettle, opened, "settle(%v);", opened)
	c.AtEnd(opened, ops.CClose, opened, "release_manager(%v);", opened)
	c.Gives("host", cHost)
	return nil
}

// cSettings gives the fields of a manager's struct settings. It leaves out those that are zero.
func cSettings(c ops.CWriter, a openArgs, port int) []ops.CExpr {
	settings := []ops.CExpr{ops.CExpr(".bootstrap = " + strings.ToUpper(a.Bootstrap))}
	if a.ErrorMode == "peer" {
		settings = append(settings, ".peer_errors = true")
	}
	if !a.ErrorCallback {
		settings = append(settings, ".no_error_callback = true")
	}
	if a.Progress == "manual" {
		settings = append(settings, ".manual_progress = true")
	}
	if port != 0 {
		settings = append(settings, c.Expr(".port = %v", port))
	}
	return settings
}

// handle gives the handle of a manager's stand-in, which has the handle's id as its Identity.
func (m *manager) handle() ops.Handle { return ops.Handle{ID: m.Identity} }

func exportConnect(c ops.CWriter, a connectArgs) error {
	from := a.From.Get()
	to := a.To.Manager.Value.Get()
	if to != nil {
		// A raw listener takes over its client's error mode.
		modesAgree := from.peerErrors == to.peerErrors || from.raw()
		if from.Bootstrap != to.Bootstrap || !modesAgree {
			return ops.Errorf(ops.Invalid, "the two managers do not agree on bootstrap and error_mode")
		}
	}
	k := c.Declare(ops.CHandle{Type: "conn", On: a.From.Handle, StandIn: &conn{manager: from}})
	gives(c, "id", "cached")
	if to != nil {
		c.Do(k, "%v = connect_to(%v, %v, %v);", k, a.From.Handle, to.handle(), a.Fresh)
		return nil
	}
	port, err := cPort("to", a.To.Address.Value)
	if err != nil {
		return err
	}
	c.Do(k, "%v = connect_to_port(%v, %v, %v);", k, a.From.Handle, port, a.Fresh)
	return nil
}

func exportAccept(c ops.CWriter, a acceptArgs) error {
	m := a.Manager.Handle
	k := c.Declare(ops.CHandle{Type: "conn", On: m, StandIn: &conn{manager: a.Manager.Get()}})
	gives(c, "id")
	if !a.Tag.Set {
		c.Do(k, "%v = next_peer(%v);", k, m)
		return nil
	}
	wanted := cPattern(c, a.Manager.Get(), a.Tag.Value, a.Mask)
	c.Do(k, "%v = accept_message(%v, %v, %v);", k, m, wanted, cData(c, a.Buffer, nil, 0))
	gives(c, "length", "tag", "value")
	return nil
}

// cPattern gives the two arguments of a C function that say which tags match.
func cPattern(c ops.CWriter, m *manager, tag uint64, mask ops.Opt[uint64]) ops.CExpr {
	return c.Expr("%v, %v", tag, mask.Or(m.wholeMask()))
}

// cData is [request.attachData] in C.
func cData(c ops.CWriter, buffer ops.Opt[ops.Ref[*ops.Buffer]], vector []ops.Ref[*ops.Buffer], value uint64) ops.CExpr {
	if buffer.Set {
		return c.Expr("BUFFER(%v)", buffer.Value.Handle)
	}
	if len(vector) == 0 {
		return c.Expr("VALUE(%v)", value)
	}
	var parts []ops.Handle
	for _, part := range vector {
		parts = append(parts, part.Handle)
	}
	return c.Expr("IOV(%v)", parts)
}

// cRequest is a step that posts a request.
type cRequest struct {
	// on is the handle whose thread posts the request, by the C expression posting.
	on      ops.Handle
	posting ops.CExpr
	// verb is sending, receiving or putting. Active messages and gets need no verbs of their own here.
	verb      verb
	waits     bool
	hasBuffer bool
}

// write writes the step. It names the request if that is the op's result, as it always is for a send.
func (r cRequest) write(c ops.CWriter) {
	if r.waits && r.verb != sending {
		c.Do(r.on, "complete(%v);", r.posting)
		gives(c, "length", "tag", "value")
		return
	}
	// The stand-in tells exportWait which fields the result has.
	standIn := &request{verb: r.verb}
	if r.hasBuffer {
		standIn.buffers = []*ops.Buffer{nil}
	}
	posted := c.Declare(ops.CHandle{Type: "request", On: r.on, StandIn: standIn})
	c.Do(r.on, "%v = %v;", posted, r.posting)
	if r.waits {
		c.Do(r.on, "complete(%v);", posted)
	}
}

func exportSend(c ops.CWriter, a sendArgs) error {
	value, err := wholeValue(a.Value.Value)
	if err != nil {
		return err
	}
	data := cData(c, a.Buffer, a.Buffers.Value, value)
	posting := c.Expr("tag_send(%v, %v, %v, %v)", a.Conn.Handle, a.Tag, data, a.Sync)
	cRequest{on: a.Conn.Handle, posting: posting, verb: sending, waits: a.Wait, hasBuffer: !a.Value.Set}.write(c)
	return nil
}

func exportRecv(c ops.CWriter, a recvArgs) error {
	wanted := cPattern(c, a.Conn.Get().manager, a.Tag, a.Mask)
	data := cData(c, a.Buffer, a.Buffers.Value, 0)
	posting := c.Expr("tag_receive(%v, %v, %v)", a.Conn.Handle, wanted, data)
	hasBuffer := a.Buffer.Set || a.Buffers.Set
	cRequest{on: a.Conn.Handle, posting: posting, verb: receiving, waits: a.Wait, hasBuffer: hasBuffer}.write(c)
	return nil
}

func exportAMSend(c ops.CWriter, a amSendArgs) error {
	c.Use(cLibrary, cActive)
	value, err := wholeValue(a.Value.Value)
	if err != nil {
		return err
	}
	posting := c.Expr("am_send(%v, %v, %v)", a.Conn.Handle, a.ID, cData(c, a.Buffer, nil, value))
	cRequest{on: a.Conn.Handle, posting: posting, verb: sending, waits: a.Wait, hasBuffer: a.Buffer.Set}.write(c)
	return nil
}

func exportAMRecv(c ops.CWriter, a amRecvArgs) error {
	c.Use(cLibrary, cActive)
	posting := c.Expr("am_receive(%v, %v, %v)", a.Manager.Handle, a.ID, cData(c, a.Buffer, nil, 0))
	cRequest{on: a.Manager.Handle, posting: posting, verb: receiving, waits: a.Wait, hasBuffer: a.Buffer.Set}.write(c)
	return nil
}

func exportProbe(c ops.CWriter, a probeArgs) error {
	wanted := cPattern(c, a.Conn.Get().manager, a.Tag, a.Mask)
	c.Do(a.Conn.Handle, "probe(%v, %v, %v);", a.Conn.Handle, wanted, a.Wait)
	gives(c, "found", "length", "tag")
	return nil
}

func exportWait(c ops.CWriter, a waitArgs) error {
	if a.Conn.Set {
		return writeCall(c, "wait_for_conn", a.Conn.Value.Handle)
	}
	standIn := a.Request.Value.Get()
	var fields []string
	switch {
	case standIn.verb == putting:
		fields = []string{"length"}
	case standIn.buffers != nil:
		fields = []string{"length", "tag"}
	default:
		fields = []string{"length", "tag", "value"}
	}
	return writeCall(c, "wait_for_request", a.Request.Value.Handle, fields...)
}

func exportClose(c ops.CWriter, a closeArgs) error {
	force := a.Mode == "force"
	if a.Manager.Set {
		c.Do(a.Manager.Value.Handle, "close_manager(%v, %v);", a.Manager.Value.Handle, force)
		return nil
	}
	if force && !a.Conn.Value.Get().manager.peerErrors {
		return ops.Errorf(ops.Invalid, "UCX forces a connection closed only with peer error handling")
	}
	c.Do(a.Conn.Value.Handle, "close_conn(%v, %v);", a.Conn.Value.Handle, force)
	return nil
}

func exportRegister(c ops.CWriter, a registerArgs) error {
	if len(a.Buffer) > 1 {
		return ops.Mistakef("buffer", "several buffers")
	}
	buffer := a.Buffer[0]
	c.Use(cLibrary, cOneSided)
	standIn := &remoteRegion{regionKey: regionKey{Chain: ops.NewChain(buffer.Get().Span)}}
	registered := c.Declare(ops.CHandle{Type: "region", Shared: true, On: a.Manager.Handle, StandIn: standIn})
	c.Do(registered, "register_buffer(%v, %v, %v);", registered, a.Manager.Handle, buffer.Handle)
	c.AtEnd(registered, ops.CClose, registered, "deregister(%v);", registered)
	c.Gives("size", int(standIn.Chain.Size()))
	return nil
}

// exportTransfer writes a put or a get, by the C macro PUT or GET.
func exportTransfer(c ops.CWriter, macro ops.CExpr, a putArgs) error {
	if len(a.Local) > 1 {
		return ops.Mistakef("local", "several buffers")
	}
	pieces, err := cPieces(c, a)
	if err != nil {
		return err
	}
	posting := c.Expr("%v(%v, %v, %v, %v)", macro, a.Conn.Handle, a.Local[0].Handle, a.Remote.Handle, pieces)
	cRequest{on: a.Conn.Handle, posting: posting, verb: putting, waits: a.Wait, hasBuffer: true}.write(c)
	poster := a.Conn.Get().manager.handle()
	c.AtEnd(a.Remote.Handle, ops.CDrain, poster, "drain(%v, %v);", poster, a.Remote.Handle)
	return nil
}

// cPieces gives a transfer's pieces, as a STRIDE or as a list of PIECES.
func cPieces(c ops.CWriter, a putArgs) (ops.CExpr, error) {
	if a.Pieces.Value.Rows.Set {
		return "", ops.Mistakef("pieces", "pieces in a buffer")
	}
	list, err := a.Pieces.Value.Resolve(false, a.Local[0].Get().Span.Size, a.Remote.Get().Chain.Size())
	if err != nil {
		return "", err
	}
	// C has no empty list, so that is written as a stride of no pieces.
	if a.Pieces.Value.Stride.Set || len(list) == 0 {
		s := a.Pieces.Value.Stride.Value
		return c.Expr("STRIDE(%v, %v, %v, %v)", s.Count, s.Size, s.Local.Or(s.Size), s.Remote.Or(s.Size)), nil
	}
	var items []ops.CExpr
	for _, piece := range list {
		items = append(items, c.Expr("{%v, %v, %v}", piece.Local, piece.Remote, piece.Size))
	}
	return c.Expr("PIECES(%v)", items), nil
}
