# shellcheck shell=bash
# Copies the parts that an install and a release have in common. Sourced from the repository's root.

# copy_manual DIR copies the README, the docs, the schemas and the scenarios.
copy_manual() {
	mkdir -p "$1"
	cp -r README.md docs "$1"
	find schema scenarios \( -name testdata -o -name internal \) -prune -o -type f ! -name '*.go' \
		-exec cp --parents --target-directory="$1" {} +
}

# copy_ucx PREFIX ROOT copies the part of a fetched UCX that runs, and its licences, to where
# ROOT/bin/runner looks for it.
copy_ucx() {
	local to=$2/lib/runner/ucx record
	mkdir -p "$to"
	if [[ ! -d $1/conda-meta ]]; then
		tar -C "$1/" --exclude=cmake --exclude=pkgconfig -c bin lib share/doc | tar -C "$to" -x
		return
	fi
	for record in "$1"/conda-meta/*.json; do
		copy_package "$(downloaded "$record")" "$to"
	done
}

# copy_ffi PREFIX ROOT copies libffi, and its licence, to where ROOT/bin/runner looks if the system has none.
copy_ffi() {
	local package
	package=$(downloaded "$1"/conda-meta/libffi-*.json)
	install -D --strip "$package/lib/libffi.so.8" "$2/lib/runner/ffi/libffi.so.8"
	copy_licences "$2/licenses/${package##*/}" "$package/info/licenses"
}

# downloaded RECORD prints the folder of a conda package as it was downloaded.
downloaded() { sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$1"; }

# What UCX opens at run time. rdma-core comes along because the modules need a newer one than most systems have.
ucx_files=(
	bin/ucx_{info,perftest} etc/ucx/ucx.conf 'lib/libuc[mpst].so.0' 'lib/ucx/libuc[mt]_*.so.0' lib/ucx/libucx_perftest_cuda.so.0
	'targets/*/lib/libcudart.so.12' lib/lib{ibverbs,mlx5,efa,rdmacm}.so.1 lib/libnl{,-route}-3.so.200 lib/libgomp.so.1.0.0
)

# copy_package DIR TO copies our share of one conda package. It reads the package as downloaded,
# since the copy in an environment has this machine's paths written into its libraries.
copy_package() {
	local pattern file name copied=
	[[ -d $1 ]] || { echo "The package cache in .deps is damaged: run make distclean, then try again." >&2; return 1; }
	for pattern in "${ucx_files[@]}"; do
		for file in "$1"/$pattern; do
			[[ -f $file ]] || continue
			name=${file#"$1"/}
			case $name in
			etc/*) install -D -m 644 "$file" "$2/$name" ;;
			targets/*) install -D "$file" "$2/lib/${name##*/}" ;; # NVIDIA allows only unchanged copies.
			*) install -D --strip "$file" "$2/${name%.0.0}" ;;
			esac
			copied=yes
		done
	done
	[[ -z $copied ]] || copy_licences "$2/licenses/${1##*/}" "$1"/{info,share}/licenses
}

# copy_licences TO PATH... copies the files at and under those paths that exist, and fails if there is none.
copy_licences() {
	local to=$1 path
	for path in "${@:2}"; do
		[[ ! -e $path ]] || find "$path" -type f -exec install -D -m 644 --target-directory="$to" {} +
	done
	[[ -d $to ]] || { echo "Found no licence for ${to##*/}." >&2; return 1; }
}
