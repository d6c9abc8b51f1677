#!/usr/bin/env bash
# Compiles each kernel source to the PTX beside it, with the nvcc in NVCC.
set -euo pipefail
nvcc=$(realpath "$(command -v "${NVCC:-nvcc}")")
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

compile() { # SOURCE ARCHITECTURE OUTPUT
	"$nvcc" -ptx -std=c++17 -O3 -arch="compute_$2" -Werror all-warnings "$1" -o "$scratch/raw.ptx"
	# A driver refuses PTX marked as newer than itself. 8.0 is the version of
	# CUDA 12.0, and ptxas fails if the code uses anything that came later.
	sed 's/^\.version .*/.version 8.0/' "$scratch/raw.ptx" >"$scratch/$3"
	"${nvcc%/*}/ptxas" -arch="sm_$2" --warn-on-spills --warning-as-error "$scratch/$3" -o "$scratch/cubin"
	cp "$scratch/$3" "$3"
}

for source in *.cu; do
	architecture=75
	[[ $source != pipelined.cu ]] || architecture=80 # for cp.async
	compile "$source" "$architecture" "${source%.cu}.ptx"
done
