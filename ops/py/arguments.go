package py

import (
	"fmt"
	"strconv"

	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/kit/python"
)

// Invocation holds the arguments that py.call and py.bench share.
type Invocation struct {
	Object   ops.Ref[*python.Object] `arg:"object" is:"written,shared" help:"The object, such as a module. The step runs in its process."`
	Function ops.Opt[string]         `arg:"function" help:"The name of the attribute to call, which may have dots. Left out, the object itself is called."`
	Args     ops.Opt[[]ops.Data]     `arg:"args" kind:"buffer,object" is:"written,shared" help:"The positional arguments. An unquoted word that names a result stands for it, at any depth. The call must not change {in: BUFFER}, and {out: BUFFER} first gets random bytes."`
	Kwargs   ops.Opt[ops.Data]       `arg:"kwargs" kind:"buffer,object" is:"written,shared" help:"A map of the keyword arguments, whose values are as in args."`

	// Pickles holds a copy of each object among the arguments that lives in another process.
	Pickles map[ops.Handle]python.Pickle
}

// visit calls use with each argument of the Python call. owner is "args" or "kwargs",
// and place names the argument in messages, such as args[0] or kwargs.rank.
func (v *Invocation) visit(use func(data *ops.Data, owner, place string) error) error {
	for i := range v.Args.Value {
		if err := use(&v.Args.Value[i], "args", itemOf("args", i)); err != nil {
			return err
		}
	}
	kwargs := &v.Kwargs.Value
	for i, key := range kwargs.Keys {
		if err := use(&kwargs.Items[i], "kwargs", "kwargs."+key); err != nil {
			return err
		}
	}
	return nil
}

// itemOf gives the place of a list's item.
func itemOf(place string, index int) string { return place + "[" + strconv.Itoa(index) + "]" }

// check refuses a wrong step once all its values are known.
func (v Invocation) check() error {
	if v.Function.Set {
		if err := checkName("function", v.Function.Value); err != nil {
			return err
		}
	}
	return v.precheck()
}

// precheck makes the checks that work before all values are known. An unknown value is null here.
func (v Invocation) precheck() error {
	if form := v.Kwargs.Value.Form; form != ops.MapData && form != ops.NullData {
		return ops.Mistakef("kwargs", "kwargs must be a map of names and values")
	}
	return v.visit(func(data *ops.Data, owner, place string) error {
		if err := checkAccesses(data, owner, place); err != nil {
			return err
		}
		for _, handle := range data.Handles() {
			isElsewhere := handle.Proc != v.Object.Proc && handle.Proc != "" && v.Object.Proc != ""
			if isElsewhere && handle.Kind != ops.ObjectKind {
				return ops.Mistakef(owner, "%s has a buffer of the process %s, but the object lives in %s",
					place, handle.Proc, v.Object.Proc)
			}
		}
		return nil
	})
}

var accessOfKey = map[string]argument.Access{"in": argument.In, "out": argument.Out}

// accessOf reports whether a value is {in: …} or {out: …}.
func accessOf(data *ops.Data) (access argument.Access, isAccess bool) {
	if len(data.Keys) != 1 {
		return argument.InOut, false
	}
	access, isAccess = accessOfKey[data.Keys[0]]
	return access, isAccess
}

// checkAccesses refuses an in or an out of anything but buffers. A misspelt name would otherwise pass as text.
func checkAccesses(data *ops.Data, owner, place string) error {
	if _, isAccess := accessOf(data); isAccess {
		if !isBuffers(data.Items[0]) {
			return ops.Mistakef(owner, "%s: %s takes the name of a buffer, or a list of them", place, data.Keys[0])
		}
		return nil
	}
	for i := range data.Items {
		if err := checkAccesses(&data.Items[i], owner, place); err != nil {
			return err
		}
	}
	return nil
}

// isBuffers reports whether a value is a buffer or a list of buffers. Null passes, since it may be an unknown value.
func isBuffers(data ops.Data) bool {
	switch data.Form {
	case ops.ListData:
		for _, item := range data.Items {
			if !isBuffers(item) {
				return false
			}
		}
		return true
	case ops.HandleData:
		return data.Handle.Kind != ops.ObjectKind
	default:
		return data.Form == ops.NullData
	}
}

// fetchPickles fills Pickles, by asking each other process to pickle its objects among the arguments.
// It runs in the runner.
func (v *Invocation) fetchPickles(co ops.Coordinator) error {
	return v.visit(func(data *ops.Data, _, _ string) error {
		for _, ref := range data.Handles() {
			if ref.Proc == v.Object.Proc || v.Pickles[ref.Handle] != nil {
				continue
			}
			pickle, err := picklePart.Call(co, ref.Proc, ops.Ref[*python.Object]{Handle: ref.Handle})
			if err != nil {
				return err
			}
			if v.Pickles == nil {
				v.Pickles = map[ops.Handle]python.Pickle{}
			}
			v.Pickles[ref.Handle] = pickle
		}
		return nil
	})
}

var picklePart = &ops.Part[ops.Ref[*python.Object], python.Pickle]{
	Name:  "py.call/pickle",
	Waits: true,
	Run: func(c ops.Call, object ops.Ref[*python.Object]) (python.Pickle, error) {
		pickle, err := object.Get().Pickle(c)
		if err != nil {
			return nil, fmt.Errorf("copy an object to another process: %w", titled(err, "pickle"))
		}
		return pickle, nil
	},
}

// prepared is an [Invocation] in a worker, with its handles resolved to buffers, objects and pickles.
type prepared struct {
	python.Call
	// uses lists the buffers among the arguments.
	uses    []argument.Use
	pickles map[ops.Handle]python.Pickle
}

func (v *Invocation) prepare() *prepared {
	p := &prepared{Call: python.Call{Function: v.Function.Value}, pickles: v.Pickles}
	_ = v.visit(func(data *ops.Data, owner, place string) error { // Nothing here fails.
		value := p.valueOf(data, place, argument.InOut)
		if owner == "args" {
			p.Args = append(p.Args, value)
		} else {
			p.Kwargs = append(p.Kwargs, python.Entry{Key: v.Kwargs.Value.Keys[len(p.Kwargs)], Value: value})
		}
		return nil
	})
	return p
}

// valueOf converts a value to an argument of [python.Call], and adds its buffers to uses.
// access comes from the {in: …} or {out: …} around the value, if there is one.
func (p *prepared) valueOf(data *ops.Data, place string, access argument.Access) any {
	if inner, isAccess := accessOf(data); isAccess {
		return p.valueOf(&data.Items[0], place, inner)
	}
	switch data.Form {
	case ops.ListData:
		items := make([]any, len(data.Items))
		for i := range items {
			items[i] = p.valueOf(&data.Items[i], itemOf(place, i), access)
		}
		return items
	case ops.MapData:
		dict := make(python.Dict, len(data.Keys))
		for i, key := range data.Keys {
			dict[i] = python.Entry{Key: key, Value: p.valueOf(&data.Items[i], place+"."+key, access)}
		}
		return dict
	case ops.HandleData:
		if pickle, isElsewhere := p.pickles[data.Handle.Handle]; isElsewhere {
			return pickle
		}
		if buffer, isBuffer := data.Handle.Get().(*ops.Buffer); isBuffer {
			p.uses = append(p.uses, argument.NewUse(buffer, access, place))
		}
		return data.Handle.Get()
	default:
		return python.Scalar(*data)
	}
}
