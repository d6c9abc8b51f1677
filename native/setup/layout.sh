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
	local ucx=$1 to=$2/lib/runner/ucx record
	mkdir -p "$to"
	if [[ ! -d $ucx/conda-meta ]]; then
		# This UCX came from Debian's packages.
		tar -C "$ucx/" --exclude=cmake --exclude=pkgconfig -c bin lib share/doc | tar -C "$to" -x
		return
	fi
	for record in "$ucx"/conda-meta/*.json; do
		copy_package "$(download_folder "$record")" "$to"
	done
}

# copy_ffi PREFIX ROOT copies libffi, and its licence, to where ROOT/bin/runner looks if the system has none.
copy_ffi() {
	local ffi=$1 root=$2 package
	package=$(download_folder "$ffi"/conda-meta/libffi-*.json)
	install -D --strip "$package/lib/libffi.so.8" "$root/lib/runner/ffi/libffi.so.8"
	copy_licences "$root/licenses/${package##*/}" "$package/info/licenses"
}

# download_folder RECORD prints the folder of a conda package as it was downloaded.
download_folder() { sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$1"; }

# The files that UCX opens at run time.
ucx_files=(
	bin/ucx_{info,perftest}
	etc/ucx/ucx.conf
	'lib/libuc[mpst].so.0'
	'lib/ucx/libuc[mt]_*.so.0'
	lib/ucx/libucx_perftest_cuda.so.0
	'targets/*/lib/libcudart.so.12'
	# UCX's modules need a newer rdma-core than most systems have.
	lib/lib{ibverbs,mlx5,efa,rdmacm}.so.1
	# The drivers of the RDMA devices.
	'lib/libibverbs/lib*-rdmav*.so'
	lib/libnl{,-route}-3.so.200
	lib/libgomp.so.1.0.0
)

# copy_package DIR TO copies the ucx_files in one conda package. It reads the package as downloaded,
# since the copy in an environment has this machine's paths written into its libraries.
copy_package() {
	local package=$1 to=$2 pattern file name copied=
	if [[ ! -d $package ]]; then
		echo "The package cache in .deps is damaged: run make distclean, then try again." >&2
		return 1
	fi
	for pattern in "${ucx_files[@]}"; do
		for file in "$package"/$pattern; do
			[[ -f $file ]] || continue
			name=${file#"$package"/}
			case $name in
			etc/*) install -D -m 644 "$file" "$to/$name" ;;
			targets/*) install -D "$file" "$to/lib/${name##*/}" ;; # NVIDIA allows only unchanged copies.
			# A libibverbs that has moved finds drivers in its own folder. Two of them are there under other names.
			lib/libibverbs/libmlx5-*) ln -s libmlx5.so.1 "$to/lib/${name##*/}" ;;
			lib/libibverbs/libefa-*) ln -s libefa.so.1 "$to/lib/${name##*/}" ;;
			lib/libibverbs/*) install -D --strip "$file" "$to/lib/${name##*/}" ;;
			lib/libibverbs.so.1 | lib/librdmacm.so.1)
				install -D --strip "$file" "$to/$name"
				use_system_paths "$to/$name"
				;;
			*) install -D --strip "$file" "$to/${name%.0.0}" ;;
			esac
			copied=yes
		done
	done
	if [[ -n $copied ]]; then
		copy_licences "$to/licenses/${package##*/}" "$package"/{info,share}/licenses
	fi
}

# use_system_paths LIBRARY removes conda's placeholder for the prefix from the paths in a library, such as
# PLACEHOLDER/etc/libibverbs.d. librdmacm aborts at its first connection if its paths are as long as that.
use_system_paths() {
	# The placeholder moves behind the NUL that ends the path, so the file keeps its size.
	LC_ALL=C sed -i -z -E 's|/(home/conda/[[:graph:]]*_placehold[a-z_]*)(/.*)|\2\x00\1|' "$1"
}

# copy_licences TO PATH... copies the files at and under those paths that exist, and fails if there is none.
copy_licences() {
	local to=$1 path
	for path in "${@:2}"; do
		if [[ -e $path ]]; then
			find "$path" -type f -exec install -D -m 644 --target-directory="$to" {} +
		fi
	done
	if [[ ! -d $to ]]; then
		echo "Found no licence for ${to##*/}." >&2
		return 1
	fi
}
