package nvrtc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"scenariorunner/native/setup/setuptest"
)

// uses holds, for each header, statements that need it. p is a float *.
var uses = map[string]string{
	"cassert":   "assert(p);",
	"cfloat":    "static_assert(FLT_MANT_DIG == 24 && DBL_MAX > FLT_MAX);",
	"climits":   "static_assert(CHAR_MIN == -128 && UINT_MAX == ~0u);",
	"cstdalign": "alignas(16) char c = 0; *p = c;",
	"cstddef":   "struct S { char c; int i; }; p[offsetof(S, i)] = std::size_t(p == NULL);",
	"cstdint":   "static_assert(sizeof(std::uint_least16_t) == 2 && UINT8_C(1) == 1 && sizeof(intmax_t) == 8);",
	"cstdio":    `std::printf("%f", *p);`,
	"cstdlib":   "*p = std::abs(int(*p)); std::free(std::malloc(1));",
	"cstring":   "std::memset(p, 0, 4); std::memcpy(p, p + 1, 4);",
	"ctime":     "*p = clock();",
	"cmath": `static_assert(sizeof(std::sqrt(*p)) == 4 && sizeof(std::pow(2.0, 2.0)) == 8);
		*p = std::isnan(*p) ? NAN : std::fmaxf(std::exp2(*p * M_LOG2E), std::erf(*p * M_SQRT1_2)) - INFINITY;`,
	"stdbool.h":  "bool b = true; *p = b;",
	"inttypes.h": `printf("%" PRIu64 " %" PRIx32, uint64_t(1), uint32_t(1));`,

	"algorithm":        "static_assert(std::clamp(7, 1, 3) == 3 && std::min(1, 2) == 1); *p = std::max(*p, 0.f);",
	"array":            "std::array<float, 2> a = {1, 2}; *p = a[1];",
	"functional":       "*p = std::plus<float>()(1, 2);",
	"initializer_list": "for (int i : {1, 2}) *p += i;",
	"limits":           "static_assert(std::numeric_limits<short>::max() == 32767);",
	"new":              "new (p) float(1);",
	"tuple":            "*p = std::get<1>(std::make_tuple(1, 2.f));",
	"type_traits":      "static_assert(std::is_same_v<std::conditional_t<true, int, char>, int>);",
	"utility":          "std::pair<float, int> a(std::move(*p), 1); std::swap(a.first, *p);",

	"cuda.h":               "static_assert(sizeof(CUtensorMap) == 128 && CUDA_VERSION >= 12000);",
	"cuda_runtime.h":       "*p = make_float2(1, 2).y;",
	"cuda_bf16.h":          "*p = __bfloat162float(__float2bfloat16(*p));",
	"cooperative_groups.h": "cooperative_groups::this_grid().sync();",
	"cuda/barrier":         "static_assert(sizeof(cuda::barrier<cuda::thread_scope_block>) == 8);",
	"mma.h":                "static_assert(nvcuda::wmma::mem_row_major != nvcuda::wmma::mem_col_major);",
}

func builds(t *testing.T, includes, statements string) {
	t.Helper()
	compiler, err := Open(setuptest.NVRTC())
	if err != nil {
		setuptest.Lacks(t, err)
	}
	text := includes + "__global__ void k(float *p) {\n" + statements + "\n}\n"
	built, err := compiler.Compile(Source{Name: "k.cu", Text: text, Options: []string{"-arch=compute_90"}}, 90)
	if err != nil || built.Image == nil || built.Log != "" {
		t.Errorf("%v\n%.2000s", err, built.Log)
	}
}

func TestEachCommonHeaderBuilds(t *testing.T) {
	for header, statements := range uses {
		t.Run(header, func(t *testing.T) { builds(t, "#include <"+header+">\n", statements) })
	}
}

func TestTheCommonHeadersBuildTogetherInEitherOrder(t *testing.T) {
	var includes []string
	var statements string
	for header, use := range uses {
		includes = append(includes, "#include <"+header+">\n")
		statements += "{ " + use + " }\n"
	}
	includes = append(includes, "#include <complex>\n", "#include <bit>\n", "#include <stdarg.h>\n")
	slices.Sort(includes)
	builds(t, strings.Join(includes, ""), statements)
	slices.Reverse(includes)
	builds(t, strings.Join(includes, ""), statements)
}

func TestMathNeedsNoHeader(t *testing.T) {
	builds(t, "using namespace std;\n", "*p = std::sqrt(*p) + sqrt(*p);")
}

func TestTheHeadersOfCUDA12sWheelsAreFound(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const library = "cuda_nvrtc/lib/libnvrtc.so.12"
	files := []string{"cuda_runtime/include/cuda_fp16.h", "cuda_cccl/include/cuda", "cuda_nvcc/include/crt", library}
	var want []string
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
		if file != library {
			want = append(want, filepath.Dir(path))
		}
	}
	if got := headersNear(filepath.Join(root, library)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
