#!/usr/bin/env bash
# with-cuda.sh HEADERS COMMAND... runs a command with cgo set up for `-tags cuda`.
# HEADERS is cuda, cuda-12 or cuda-13, as for prefix.sh.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
prefix=$("$root/native/setup/prefix.sh" "$1")
shift

# Go splits these variables at spaces, except within quotes around a whole flag.
cflags="\"-I$root/native/cuda/compat\""
ldflags=
for dir in "$prefix"/{targets/*/,}include; do
	if [[ -f $dir/cuda.h ]]; then
		cflags+=" \"-I$dir\""
	fi
done
for dir in "$prefix"/{targets/*/lib,lib64,lib,lib/*-linux-gnu}/stubs; do
	if [[ -f $dir/libcuda.so ]]; then
		ldflags+=" \"-L$dir\""
	fi
done
CGO_CFLAGS="$cflags $(go env CGO_CFLAGS)" CGO_LDFLAGS="$ldflags $(go env CGO_LDFLAGS)" exec "$@"
