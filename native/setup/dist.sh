#!/usr/bin/env bash
# Builds dist/runner-COMMIT-linux-ARCH.tar.gz. STAMP holds the linker flag that names the commit.
set -euo pipefail
cd "$(dirname "$0")/../.."
source native/setup/layout.sh

name=runner-${COMMIT:-unknown}-linux-$(go env GOARCH)
root=dist/$name
ucx=$(native/setup/prefix.sh ucx-conda)
ffi=$(native/setup/prefix.sh ffi)
sysroot=$(native/setup/prefix.sh sysroot)
rm -rf dist

# A program needs a C library as new as the one it was linked with, and a driver as new as its CUDA
# headers, so a release uses old versions of both. -idirafter cancels gorgonia.org/cu's -I/usr/include.
libraries=$sysroot/usr/lib64
export CC # Go splits it at spaces, except within quotes around a whole flag.
printf -v CC '%s "--sysroot=%s" "-B%s" "-L%s" -idirafter /usr/include' \
	"$(go env CC)" "$sysroot" "$libraries" "$libraries"
flags=(-trimpath -ldflags "-s -w $STAMP")
go build "${flags[@]}" -o "$root/bin/runner" ./cmd/runner
native/setup/with-cuda.sh cuda-12 go build -tags cuda "${flags[@]}" -o "$root/bin/runner-cuda" ./cmd/runner

copy_manual "$root"
copy_ucx "$ucx" "$root"
copy_ffi "$ffi" "$root"
copy_licences "$root/licenses/go" "$(go env GOROOT)"/{LICENSE,PATENTS}
module_and_folder='{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}'
go list -tags cuda -deps -f "$module_and_folder" ./cmd/runner | sort -u |
	while read -r module dir; do
		copy_licences "$root/licenses/$module" "$dir"/{LICEN[CS]E,[Ll]icen[cs]e,COPYING,NOTICE,PATENTS}*
	done

tar -C dist --sort=name --owner=0 --group=0 --numeric-owner --mode=a+rX,go-w -czf "$root.tar.gz" "$name"
rm -rf "$root"
du -h "$root.tar.gz"
