#!/usr/bin/env bash
# Compiles each kernel source to the PTX beside it, with the nvcc in NVCC.
set -euo pipefail
nvcc=$(realpath "$(command -v "${NVCC:-nvcc}")")
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# compile SOURCE ARCHITECTURE OUTPUT writes OUTPUT only if ptxas accepts it.
compile() {
	local source=$1 architecture=$2 output=$3
	"$nvcc" -ptx -std=c++17 -O3 -arch="compute_$architecture" -Werror all-warnings "$source" -o "$scratch/raw.ptx"
	# A driver refuses PTX marked as newer than itself. 8.0 is the version of
	# CUDA 12.0, and ptxas fails if the code uses anything that came later.
	# The pragma used_bytes_mask did, and is only a hint.
	sed -e 's/^\.version .*/.version 8.0/' -e '/^\s*\.pragma "used_bytes_mask/d' "$scratch/raw.ptx" >"$scratch/$output"
	"${nvcc%/*}/ptxas" -arch="sm_$architecture" --warn-on-spills --warning-as-error \
		"$scratch/$output" -o "$scratch/cubin"
	cp "$scratch/$output" "$output"
}

for source in *.cu; do
	architecture=75
	if [[ $source == pipelined.cu ]]; then
		architecture=80 # It uses cp.async.
	fi
	compile "$source" "$architecture" "${source%.cu}.ptx"
done
