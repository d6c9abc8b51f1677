package c

import (
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"scenariorunner/native/debuginfo"
	"scenariorunner/native/ffi"
	"scenariorunner/native/setup/setuptest"
	"scenariorunner/ops"
	"scenariorunner/ops/kit/argument"
	"scenariorunner/ops/optest"
)

// These tests draw functions with random parameters, and the compiler decides where each function looks for them.
// A function returns the number of the first scalar that it has not received, or 0.

type scalarType struct{ dtype, spelling string }

var (
	floatTypes   = []scalarType{{"fp16", "_Float16"}, {"fp32", "float"}, {"fp64", "double"}}
	integerTypes = []scalarType{
		{"int8", "signed char"}, {"uint8", "unsigned char"}, {"int16", "short"}, {"int32", "int"}, {"int64", "long"},
	}
)

// drawing holds the functions that have been drawn.
type drawing struct {
	*rand.Rand
	// withPointers allows a pointer_to among the arguments.
	withPointers bool
	source       strings.Builder
	// calls holds the keys function and args of a call of each function.
	calls   []string
	structs int
	// checks holds the statements of the current function, one for each scalar.
	checks []string
}

func drawFunctions(seed uint64, withPointers bool) *drawing {
	const functions = 400
	d := &drawing{Rand: rand.New(rand.NewPCG(seed, 0)), withPointers: withPointers}
	for i := range functions {
		d.checks = nil
		var parameters, args []string
		for p := range 1 + d.IntN(12) {
			name := fmt.Sprintf("p%d", p)
			// Structs of a single float type have rules of their own, and would be rare by chance.
			types := append(floatTypes[:3:3], integerTypes...)
			if d.IntN(3) == 0 {
				types = []scalarType{floatTypes[d.IntN(len(floatTypes))]}
			}
			spelling, written := d.value(name, types, 0)
			parameters = append(parameters, spelling+" "+name)
			args = append(args, written)
		}
		fmt.Fprintf(&d.source, "int f%d(%s) {\n%sreturn 0;\n}\n",
			i, strings.Join(parameters, ", "), strings.Join(d.checks, ""))
		d.calls = append(d.calls, fmt.Sprintf("function: f%d, args: [%s]", i, strings.Join(args, ", ")))
	}
	return d
}

// value draws the value that a C expression is to have. It gives its type in C, and the step's words for it.
func (d *drawing) value(expression string, types []scalarType, depth int) (spelling, written string) {
	switch {
	case depth == 3 || d.IntN(10) < 4+2*depth:
		scalar := types[d.IntN(len(types))]
		number := fmt.Sprint(1 + d.IntN(127))
		if scalar.dtype[0] != 'u' && d.IntN(2) == 0 {
			number = "-" + number
		}
		d.checks = append(d.checks, fmt.Sprintf("if (%s != %s) return %d;\n", expression, number, len(d.checks)+1))
		return scalar.spelling, fmt.Sprintf("{%s: %s}", scalar.dtype, number)
	case d.withPointers && d.IntN(6) == 0:
		spelling, members := d.structOf("(*"+expression+")", types, depth, "")
		return spelling + " *", "{pointer_to: " + members + "}"
	case d.IntN(8) == 0:
		spelling, members := d.structOf(expression, types, depth, "__attribute__((aligned(16)))")
		return spelling, "{struct: " + members + ", align: 16}"
	default:
		spelling, members := d.structOf(expression, types, depth, "")
		return spelling, "{struct: " + members + "}"
	}
}

// structOf declares a struct, and gives its type in C and the list of its members.
func (d *drawing) structOf(expression string, types []scalarType, depth int, attribute string) (spelling, list string) {
	var fields, members []string
	for i := range 1 + d.IntN(1+d.IntN(6)) {
		fieldType, written := d.value(fmt.Sprintf("%s.m%d", expression, i), types, depth+1)
		fields = append(fields, fmt.Sprintf("%s m%d;", fieldType, i))
		members = append(members, written)
	}
	d.structs++
	spelling = fmt.Sprintf("struct s%d", d.structs)
	fmt.Fprintf(&d.source, "%s { %s } %s;\n", spelling, strings.Join(fields, " "), attribute)
	return spelling, "[" + strings.Join(members, ", ") + "]"
}

// debugLevels has a struct passed as it is declared, and as it is written.
var debugLevels = []string{"-g", "-g0"}

func TestRandomStructsReachTheirFunctions(t *testing.T) {
	for seed, level := range debugLevels {
		t.Run(level, func(t *testing.T) {
			d := drawFunctions(uint64(seed), true)
			steps := "steps:\n  - {c.load: {file: f.so}, as: l}\n"
			for _, call := range d.calls {
				steps += "  - {c.call: {library: l, " + call + ", returns: int32}, expect: {value: 0}}\n"
			}
			file := folder(t, "a.yaml", steps, "f.c", d.source.String())
			link(t, file, level, "f.c", "-o", "f.so")
			optest.Pass(t, "--trust", file)
		})
	}
}

type armCallArgs struct {
	Folder   string       `arg:"folder" help:"Holds f.so, and gets calls.h."`
	Function string       `arg:"function" help:"A function of f.so."`
	Args     []argument.C `arg:"args" help:"As for c.call."`
}

var armCallOp = &ops.Spec[armCallArgs, ops.None]{
	Name: "test.arm_call",
	Help: "Adds a C statement to calls.h, that passes the words of a call on 64-bit Arm as libffi would.",
	Run:  writeArmCall,
}

func writeArmCall(_ ops.Call, a armCallArgs) (none ops.None, err error) {
	values, err := argument.Values(a.Args)
	if err != nil {
		return none, err
	}
	library, err := elf.Open(filepath.Join(a.Folder, "f.so"))
	if err != nil {
		return none, err
	}
	defer func() { _ = library.Close() }()
	var prototype *debuginfo.Prototype
	if data, err := library.DWARF(); err == nil {
		prototype = debuginfo.Functions(data, []string{a.Function})[a.Function]
	}

	// A copy's address is known only to the C compiler, so a mark stands for it.
	copies := map[uint64]string{}
	words, err := ffi.Lower("arm64", argumentsOf(values, prototype), func(data []byte) (uint64, error) {
		mark := 0xc0b1e50000000000 + uint64(len(copies))
		copies[mark] = "(long)(unsigned char[])" + strings.TrimPrefix(fmt.Sprintf("%#v", data), "[]byte")
		return mark, nil
	})
	if err != nil {
		return none, err
	}
	var operands []string
	for _, word := range words {
		operand, isCopy := copies[word.Bits]
		if !isCopy {
			operand = fmt.Sprintf("%#xUL", word.Bits)
		}
		if word.Class != ffi.Integer {
			operand = "as_double(" + operand + ")"
		}
		operands = append(operands, operand)
	}

	calls, err := os.OpenFile(filepath.Join(a.Folder, "calls.h"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return none, err
	}
	defer func() { _ = calls.Close() }()
	_, err = fmt.Fprintf(calls, "CALL(%s, %s);\n", a.Function, strings.Join(operands, ", "))
	return none, err
}

const armMain = `#include <stdio.h>
static double as_double(unsigned long bits) { return (union { unsigned long bits; double d; }){bits}.d; }
#define CALL(f, ...) { extern int f(); int wrong = f(__VA_ARGS__); printf(wrong ? #f " lacks %d\n" : ".", wrong); }
int main(void) {
#include "calls.h"
}
`

func TestRandomStructsReachTheirFunctionsOnArm(t *testing.T) {
	compiler := setuptest.Tool(t, "aarch64-linux-gnu-gcc")
	emulator := setuptest.Tool(t, "qemu-aarch64")
	for seed, level := range debugLevels {
		t.Run(level, func(t *testing.T) {
			d := drawFunctions(uint64(seed), false)
			file := folder(t, "a.yaml", "", "f.c", d.source.String(), "main.c", armMain)
			run := func(words ...string) string {
				command := optest.Command(t, words...)
				command.Dir = filepath.Dir(file)
				return command.EndWith(0).Console.String()
			}
			run(compiler, "-c", "-fPIC", level, "f.c")
			run(compiler, "-shared", "f.o", "-o", "f.so")

			steps := "steps:\n"
			for _, call := range d.calls {
				steps += fmt.Sprintf("  - test.arm_call: {folder: %q, %s}\n", filepath.Dir(file), call)
			}
			write(t, file, steps)
			optest.Pass(t, file)

			run(compiler, "-static", "-std=gnu17", "main.c", "f.o", "-o", "main")
			if printed := run(emulator, "./main"); printed != strings.Repeat(".", len(d.calls)) {
				t.Errorf("want a dot for each function, and got:\n%s", printed)
			}
		})
	}
}
