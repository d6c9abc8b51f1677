package ucx

import "scenariorunner/ops"

type connectArgs struct {
	From  ops.Ref[*manager] `arg:"from" is:"parent,read" help:"The manager that connects, and owns the connection."`
	To    peerArg           `arg:"to" is:"peer,read" help:"The peer: a manager of any process, or its host:port."`
	Fresh bool              `arg:"fresh" default:"false" is:"separate" help:"With true, it makes a new connection beside the cached one, which later steps still get."`
}

type peerArg struct {
	Manager ops.Opt[ops.Ref[*manager]] `or:""`
	Address ops.Opt[ops.Address]       `or:""`
}

type connectResult struct {
	Self   ops.Ref[*conn] `result:"self" help:"The connection."`
	ID     int64          `result:"id" help:"Its number within its manager."`
	Cached bool           `result:"cached" help:"Whether the manager already had this connection."`
}

var connectOp = &ops.Spec[connectArgs, connectResult]{
	Name: "ucx.connect",
	Help: "Connects a manager to a peer, or gives the connection that it already has to that peer.",
	Notes: "A connection serves both directions, whichever side made it. One that either side has closed, " +
		"whose peer has died, or that UCX has reported as failed, is replaced by a new one. " +
		"The peer gets its end from ucx.accept.",
	Uses:       usesUCX,
	Foresee:    func(args connectArgs) ops.Resource { return foreseenConn(args.From) },
	Parts:      []ops.Handler{contactPart, answerPart, dialPart},
	Coordinate: coordinateConnect,
}

func coordinateConnect(co ops.Coordinator, args connectArgs) (connectResult, error) {
	dial := dialArgs{From: args.From, Address: args.To.Address, Fresh: args.Fresh}
	peer := args.To.Manager.Value
	if args.To.Manager.Set {
		found, err := contactPart.Call(co, peer.Proc, contactArgs{Manager: peer})
		if err != nil {
			return connectResult{}, err
		}
		dial.Contact = found
	}
	if !dial.Contact.Manual {
		return dialPart.Call(co, args.From.Proc, dial)
	}

	// A manual peer would not answer, so it makes progress for as long as the dialling takes.
	if _, err := answerPart.Call(co, peer.Proc, answerArgs{Manager: peer}); err != nil {
		return connectResult{}, err
	}
	result, dialErr := dialPart.Call(co, args.From.Proc, dial)
	_, stopErr := answerPart.Call(co, peer.Proc, answerArgs{Manager: peer, Stop: true})
	if dialErr != nil {
		return connectResult{}, dialErr
	}
	return result, stopErr
}

// foreseenConn gives the stand-in for a connection, if its manager has one.
func foreseenConn(m ops.Ref[*manager]) ops.Resource {
	if m.Get() == nil {
		return nil
	}
	return &conn{manager: m.Get()}
}

type contactArgs struct{ Manager ops.Ref[*manager] }

var contactPart = &ops.Part[contactArgs, contact]{
	Name: "ucx.connect/contact",
	Run:  func(_ ops.Call, a contactArgs) (contact, error) { return a.Manager.Get().contact, nil },
}

// dialArgs name the peer by Address if that is set, else by Contact.
type dialArgs struct {
	From    ops.Ref[*manager]
	Address ops.Opt[ops.Address]
	Contact contact
	Fresh   bool
}

var dialPart = &ops.Part[dialArgs, connectResult]{Name: "ucx.connect/dial", Waits: true, Run: runDial}

func runDial(c ops.Call, args dialArgs) (connectResult, error) {
	ctx, cancel := ops.StepContext(c)
	defer cancel()
	peer := args.Contact
	if args.Address.Set {
		addresses, err := resolve(ctx, "to", args.Address.Value)
		if err != nil {
			return connectResult{}, err
		}
		peer.Addresses = addresses
	}
	k, cached, err := args.From.Get().connect(ctx, peer, args.Fresh)
	if err != nil {
		failed := ops.Classify(err)
		if failed.Code != ops.Invalid {
			failed.Message += peer.Whereabouts.Explanation()
		}
		return connectResult{}, failed
	}
	return connectResult{Self: k.hold(c), ID: int64(k.id), Cached: cached}, nil
}
