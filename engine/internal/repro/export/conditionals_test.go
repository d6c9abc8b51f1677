package export_test

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"scenariorunner/ops"
	"scenariorunner/ops/optest"
)

//go:embed testdata/conditionals.c
var conditionalSource string

type sumArgs struct {
	Extra bool `arg:"extra" default:"false" help:"Turns on the library's feature."`
}

type sumResult struct {
	Sum int64 `result:"sum" help:"One digit for each conditional, which tells the branch that it took."`
}

var conditionalLibrary = &ops.CLibrary{Source: conditionalSource}

// conditionalOps is a family whose C has ordinary conditionals.
var conditionalOps = []ops.Op{&ops.Spec[sumArgs, sumResult]{
	Name: "branches.sum",
	Help: "Adds up the branches that the compiler took.",
	Run: func(ops.Call, sumArgs) (sumResult, error) {
		return sumResult{}, ops.Errorf(ops.Unsupported, "only an exported program has branches")
	},
	Export: func(c ops.CWriter, a sumArgs) error {
		c.Use(conditionalLibrary)
		if a.Extra {
			c.Use(conditionalLibrary, "EXTRA")
		}
		c.Gives("sum", ops.CExpr("sum()"))
		return nil
	},
}}

func TestALibraryMayHaveOrdinaryConditionals(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		extra bool
		flag  string
		sum   int
	}{
		{false, "-UFLAG", 233321},
		{false, "-DFLAG", 123211},
		{true, "-UFLAG", 112321},
		{true, "-DFLAG", 111211},
		{true, "-DBASE=5", 112325},
	} {
		const format = "steps: [{branches.sum: {extra: %t}, expect: {sum: %d}}]"
		program := write(t, optest.File(t, fmt.Sprintf(format, test.extra, test.sum)))
		if ending := runWithoutUCX(t, program, test.flag); ending.Failed() {
			t.Errorf("%+v: %s", test, ending.Output)
		}
		if strings.Contains(program.Text, "static int unreached") {
			t.Errorf("%+v: the program has a function that it does not call", test)
		}
	}
}
