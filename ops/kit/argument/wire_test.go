package argument

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"testing"

	"scenariorunner/ops"
)

type (
	cMember   = cKeys[cKeys[WithText]]
	outerKeys = cKeys[cMember]
)

func TestEveryKeyReachesTheWorker(t *testing.T) {
	buffer := ops.Some(ops.Ref[*ops.Buffer]{Handle: ops.Handle{Proc: "peer", ID: 300, Kind: ops.BufferKind}})
	members := ops.Some([]Of[cMember]{{Buffer: buffer}})
	sent := []C{
		{Buffer: buffer},
		keyed(outerKeys{WithText: WithText{Text: ops.Some("")}}),
		keyed(outerKeys{WithText: WithText{Text: ops.Some("a\x00é")}}),
		keyed(outerKeys{Compound: Compound[cMember]{Struct: members, Align: ops.Some[int64](16)}}),
		keyed(outerKeys{Compound: Compound[cMember]{PointerTo: members}}),
	}
	for i := range reflect.TypeFor[Plain]().NumField() {
		var p Plain
		if field := reflect.ValueOf(&p).Elem().Field(i); field.Type() == reflect.TypeOf(buffer) {
			field.Set(reflect.ValueOf(buffer))
		} else {
			field.Set(reflect.ValueOf(number(0)))
		}
		sent = append(sent, plainC(p))
	}
	var wire bytes.Buffer
	var got []C
	if err := gob.NewEncoder(&wire).Encode(sent); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&wire).Decode(&got); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("%v: got %+v\nwant %+v", err, got, sent)
	}
}
