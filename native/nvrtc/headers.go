package nvrtc

import "embed"

//go:embed include
var include embed.FS

// quiet lets libcu++ define the same macros again, in other words.
const quiet = "#pragma nv_diag_suppress 47\n"

// standardHeaders gives the C headers that kernels commonly include, and NVRTC lacks.
// Some are empty, since NVRTC has their device functions built in.
func standardHeaders() map[string]string {
	headers := map[string]string{}
	for _, name := range []string{"assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string"} {
		text, _ := include.ReadFile("include/" + name + ".h")
		headers[name+".h"], headers["c"+name] = quiet+string(text), "#include <"+name+".h>\n"
	}
	return headers
}
