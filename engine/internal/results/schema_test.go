package results_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"scenariorunner/engine/internal/results"
	"scenariorunner/engine/internal/testdata/reporttest"
	"scenariorunner/ops"
)

func publishedSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.Compile("../../../schema/results.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestTheSchemaMatchesTheTypes(t *testing.T) {
	matchType(t, "results", publishedSchema(t), reflect.TypeFor[results.Run]())
}

func matchType(t *testing.T, path string, schema *jsonschema.Schema, goType reflect.Type) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	want := "integer"
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer:
		matchType(t, path, schema, goType.Elem())
		return
	case kind == reflect.String, goType == reflect.TypeFor[time.Time]():
		want = "string"
	case kind == reflect.Bool:
		want = "boolean"
	case kind == reflect.Float64:
		want = "number"
	case kind == reflect.Slice:
		want = "array"
		matchType(t, path+"[]", schema.Items.(*jsonschema.Schema), goType.Elem())
	case kind == reflect.Map:
		want = "object"
		matchType(t, path+".*", schema.AdditionalProperties.(*jsonschema.Schema), goType.Elem())
	case kind == reflect.Struct:
		want = "object"
		matchFields(t, path, schema, goType)
	}
	if !slices.Equal(schema.Types, []string{want}) {
		t.Errorf("%s is %v in the schema, and %s in Go", path, schema.Types, want)
	}
}

func matchFields(t *testing.T, path string, schema *jsonschema.Schema, goType reflect.Type) {
	left := maps.Clone(schema.Properties)
	for field := range goType.Fields() {
		name, _, optional := strings.Cut(field.Tag.Get("json"), ",omit")
		if name == "-" || !field.IsExported() {
			continue
		}
		if left[name] == nil {
			t.Errorf("schema/results.schema.json lacks %s.%s", path, name)
			continue
		}
		if slices.Contains(schema.Required, name) == optional {
			t.Errorf("the schema and Go disagree on whether %s.%s is required", path, name)
		}
		matchType(t, path+"."+name, left[name], field.Type)
		delete(left, name)
	}
	if goType == reflect.TypeFor[ops.Host]() {
		// The other keys are those of the built-in back ends.
		for name, value := range reporttest.Server().Record {
			if left[name] != nil {
				matchType(t, path+"."+name, left[name], reflect.TypeOf(value))
				delete(left, name)
			}
		}
	}
	for name := range left {
		t.Errorf("%s.%s is only in the schema", path, name)
	}
}

func TestTheSchemaAcceptsWhatIsWritten(t *testing.T) {
	schema := publishedSchema(t)
	old, err := results.Read(stored)
	if err != nil {
		t.Fatal(err)
	}
	stopped := &results.Run{Version: results.Version, Stopped: []string{"before a look at the machine"}}
	stopped.Host.Record = reporttest.Backends.BlankRecord()
	rows := reporttest.Run(reporttest.WrongRows("rows", ".UMFC", "umfc "))
	for _, run := range []*results.Run{old, reporttest.Mixed(), reporttest.Attack(), reporttest.Run(), stopped, rows} {
		if err := schema.Validate(untyped(t, encoded(t, run))); err != nil {
			t.Errorf("%#v", err)
		}
	}
	old.Cases[0].Status = "green"
	if schema.Validate(untyped(t, encoded(t, old))) == nil {
		t.Error("it accepts an unknown status")
	}
}
