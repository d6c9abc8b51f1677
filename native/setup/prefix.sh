#!/usr/bin/env bash
# Prints the install prefix of one dependency, and first gets it if it is missing.
#
#   ucx, cuda               whichever serves this machine best
#   ucx-conda, ucx-debian   the newest and the oldest UCX that we test
#   ucx-1.13 … ucx-1.22     that minor version of UCX
#   nixl                    NVIDIA's wheel of NIXL, where bin/runner looks for it
#   nixl-oldest             the oldest NIXL that we test
#   nixl-newest             the newest: both wheels, as pip install nixl brings them, with the runtime of CUDA 13
#   ucx-arm, nixl-arm       NVIDIA's wheels of UCX and NIXL for 64-bit Arm, which CI runs under QEMU
#   libraries-arm           the libraries that NIXL's wheel needs there, beside those of the cross-compiler
#   nvrtc                   the compiler of users' kernels and its headers, where bin/runner looks for them
#   cuda-12, cuda-13        the oldest and the newest CUDA headers, with the stub driver
#   nvcc                    the compiler that made the committed PTX
#   sysroot                 the old C library that releases link with
#   ffi                     the libffi that releases carry
#   python-torch            a Python with torch for the CPU and Triton, for tests and examples
#   python-nixl             the oldest Python that we test, with NumPy and NIXL
#   connectors              a Python with vLLM and SGLang, which needs no GPU
#   actionlint              the checker of the GitHub Actions example
#   linux                   Debian's kernel and its modules, which .ci/guest boots
#
# GPU is not empty if the machine has one.
set -euo pipefail
cd "$(dirname "$0")/../.."
source native/setup/packages.sh

platform=linux-$(uname -m | sed s/x86_64/64/)

ucx_conda() { from_conda ucx ucx=1.22 cuda-version=12.9 cuda-cudart; }
ucx_debian() { from_debian ucx libucx0 libucx-dev ucx-utils libnuma1; }
cuda_12() { from_conda cuda-12 cuda-version=12.0 "cuda-cudart-dev_$platform" "cuda-driver-dev_$platform"; }
cuda_13() { from_conda cuda-13 'cuda-version=13.*' "cuda-cudart-dev_$platform" "cuda-driver-dev_$platform"; }
nvcc() { from_conda nvcc cuda-version=12.9 cuda-nvcc-tools=12.9.86 cuda-nvcc-impl=12.9.86; }
# The newest of CUDA 12 knows the most GPUs, and its cubins load on every CUDA 12 and 13 driver.
nvrtc() { from_conda nvrtc cuda-version=12.9 cuda-nvrtc "cuda-cudart-dev_$platform" "cuda-crt-dev_$platform"; }
ffi() { from_conda ffi libffi=3.4; }
actionlint() { from_conda actionlint actionlint=1.7.12; }
sysroot() {
	local prefix
	prefix=$(from_conda sysroot "sysroot_$platform=2.28") || return
	echo "$prefix/$(uname -m)-conda-linux-gnu/sysroot"
}

# These are two environments, since NIXL's wheel crashes beside conda-forge's torch: each has its own libprotobuf.
python_torch() {
	local prefix
	prefix=$(from_conda python-torch python=3.12 pip numpy 'pytorch-cpu=*=cpu_generic*') || return
	add_wheels "$prefix" triton==3.9.0
}
python_nixl() {
	local prefix
	prefix=$(from_conda python-nixl python=3.10 pip numpy) || return
	add_wheels "$prefix" nixl==1.5.1 nixl-cu12==1.5.1
}

# Mooncake needs libibverbs even for TCP, and PyPI's torchvision does not suit conda-forge's torch.
# docs/install.md gives the same packages to users of the tarball.
connectors() {
	local prefix
	prefix=$(from_conda connectors python=3.12 pip numpy 'pytorch-cpu=2.13.0=cpu_generic*' 'torchvision=*=cpu*' \
		rdma-core) || return
	add_wheels "$prefix" --requirement docs/examples/connector/requirements.txt
}

# conda-forge has no UCX 1.21, so this is NVIDIA's own build.
ucx_1_21() {
	local wheel
	wheel=$(from_wheel ucx-1.21 libucx-cu12==1.21.0) || return
	echo "$wheel/libucx"
}

# from_arm_wheel is from_wheel for 64-bit Arm, on any machine.
from_arm_wheel() { from_wheel "$1" --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "${@:2}"; }
ucx_arm() {
	local wheel
	wheel=$(from_arm_wheel ucx-arm libucx-cu12==1.21.0) || return
	echo "$wheel/libucx"
}

nixl() {
	if ! from_wheel nixl nixl-cu12==1.5.1 nvidia-cuda-runtime-cu12==12.9.79; then
		local cause="Could not get NIXL: it comes from PyPI, and needs Python 3.10 or later with pip."
		say "$cause Or set RUNNER_NIXL to an install that you have."
		return 1
	fi
}

# linux prints the folder that holds boot/ and lib/modules/.
linux() {
	local package prefix
	package=$(apt-cache depends linux-image-amd64 | awk '$1 == "Depends:" { print $2; exit }')
	prefix=$(from_debian linux "$package") || return
	prefix=${prefix%/usr}
	if ! compgen -G "$prefix/lib/modules/*/modules.dep.bin" >/dev/null; then
		depmod --basedir "$prefix" "$(ls "$prefix/lib/modules")" >&2 || return
	fi
	echo "$prefix"
}

# probe QUESTION runs probe.c, and first compiles it if it has changed.
probe() {
	if [[ ! $deps/probe -nt native/setup/probe.c ]]; then
		mkdir -p "$deps"
		${CC:-cc} -o "$deps/probe" native/setup/probe.c -ldl || return
	fi
	UCX_LOG_LEVEL=fatal "$deps/probe" "$1"
}

# ucx_library prints the path of the libucp that the loader finds, if it is 1.13 or later.
ucx_library() {
	local version path
	read -r version path < <(probe ucx) || return
	((version >= 1013)) || return
	realpath "$path"
}

# ucx_serves LIBDIR fails if there is a GPU whose memory that UCX cannot send.
ucx_serves() { [[ -z ${GPU:-} || -e $1/ucx/libuct_cuda.so.0 ]]; }

# set_up_ucx PREFIX puts that UCX where bin/runner looks for one.
set_up_ucx() {
	ln -sfn "${1#"$deps"/}" "$deps/ucx"
	echo "$deps/ucx"
}

# ucx prints the first UCX that serves this machine, trying the cheapest sources first.
ucx() {
	local system prefix libraries
	# The user's choice, and then the UCX of an earlier make.
	if [[ -n ${RUNNER_UCX:-} ]]; then
		realpath -e "$RUNNER_UCX"
		return
	fi
	if [[ -e $deps/ucx ]] && ucx_serves "$deps/ucx/lib"; then
		echo "$deps/ucx"
		return
	fi
	rm -f "$deps/ucx"

	# The system's UCX, and then conda-forge's, which has CUDA support.
	system=$(ucx_library) || true
	if [[ -n $system ]] && ucx_serves "${system%/*}"; then
		echo "${system%/lib*/libucp.so*}"
		return
	fi
	if prefix=$(ucx_conda); then
		set_up_ucx "$prefix"
		return
	fi

	# A UCX without CUDA support is better than none: the system's, and then Debian's.
	if [[ -n ${GPU:-} ]]; then
		say "Cases that send GPU memory will skip: a UCX with CUDA support needs micromamba, mamba or conda."
	fi
	if [[ -n $system ]]; then
		echo "${system%/lib*/libucp.so*}"
		return
	fi
	if prefix=$(ucx_debian); then
		libraries=("$prefix"/lib/*/libucp.so.0)
		if LD_LIBRARY_PATH=${libraries[0]%/*} ucx_library >/dev/null; then
			set_up_ucx "$prefix"
			return
		fi
		say "The UCX in the system's package archive is older than 1.13, or does not load."
	fi
	say "Found no UCX 1.13 or later, and could not get one. Do one of these, then run make again:" \
		"  - install micromamba, mamba or conda (none needs root)" \
		"  - install the system's package: ucx on Fedora and RHEL, libucx0 on Debian and Ubuntu" \
		"  - set RUNNER_UCX to the prefix of a UCX that you have"
	return 1
}

# cuda_serves PREFIX succeeds if PREFIX has CUDA 12 or 13 headers that are no newer than the driver.
cuda_serves() {
	local major driver
	major=$(grep -hs '^#define CUDA_VERSION ' "$1"/{targets/*/,}include/cuda.h |
		awk 'NR == 1 { print int($3 / 1000) }')
	[[ -n $major ]] || return
	driver=$(probe driver) || driver=$major
	((major >= 12 && major <= 13 && major <= driver))
}

# cuda prints the prefix of an installed toolkit that serves, or else fetches headers from conda-forge or Debian.
cuda() {
	local compiler prefix
	compiler=$(type -P nvcc) || true
	for prefix in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "${compiler%/bin/nvcc}" /usr/local/cuda /opt/cuda /usr; do
		if [[ -n $prefix ]] && cuda_serves "$prefix"; then
			realpath "$prefix"
			return
		fi
	done
	if cuda_12; then
		return
	fi
	if prefix=$(from_debian cuda 'nvidia-cuda-dev=12.*') && cuda_serves "$prefix"; then
		echo "$prefix"
		return
	fi
	local cause="Found no CUDA 12 or 13 headers that suit the driver, and could not get any."
	say "$cause Do one of these, then run make again:" \
		"  - install micromamba, mamba or conda (none needs root)" \
		"  - install a CUDA toolkit, and set CUDA_HOME if it is not in /usr/local/cuda"
	return 1
}

case ${1:-} in
ucx | cuda | nixl | linux) "$1" ;;
ucx-conda | cuda-12 | cuda-13 | nvcc | nvrtc | sysroot | ffi | actionlint | python-torch | python-nixl | connectors)
	# The function has the dependency's name, with an underscore for the hyphen.
	if ! "${1/-/_}"; then
		say "Could not get $1: it comes from conda-forge, and needs micromamba, mamba or conda."
		exit 1
	fi
	;;
ucx-debian | ucx-1.13) ucx_debian ;;
ucx-1.1[4-9] | ucx-1.20) from_conda "$1" "${1/-/=}" ;;
ucx-1.21) ucx_1_21 ;;
ucx-1.22) ucx_conda ;;
nixl-oldest) from_wheel nixl-0.10.1 nixl-cu12==0.10.1 ;;
nixl-newest) from_wheel nixl-1.5.2 nixl-cu12==1.5.2 nixl-cu13==1.5.2 nvidia-cuda-runtime==13.5.76 ;;
ucx-arm) ucx_arm ;;
libraries-arm) from_debian libraries-arm zlib1g:arm64 libssl3:arm64 ;;
nixl-arm) from_arm_wheel nixl-arm nixl-cu12==1.5.1 nvidia-cuda-runtime-cu12==12.9.79 ;;
*)
	say "$0: no dependency is named \"${1:-}\"; the top of this script lists them."
	exit 2
	;;
esac
