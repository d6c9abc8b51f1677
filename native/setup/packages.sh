# shellcheck shell=bash
# Unpacks conda-forge, Debian and Python packages into .deps/, without root and writing nowhere else.
# Sourced from the repository's root. Each function prints a prefix, and all else on standard error.

deps=$PWD/.deps

say() { printf '%s\n' "$@" >&2; }

# mark_installed DIR PACKAGE... records that those packages are complete in DIR.
mark_installed() { echo "$*" >"$1/.packages"; }

# is_installed DIR PACKAGE... succeeds if DIR was marked with just those packages, and has not moved since.
is_installed() {
	local dir=$1 packages=" ${*:2}" record
	[[ -f $dir/.packages ]] || return
	record=$(<"$dir/.packages")
	local recorded_dir=${record%"$packages"}
	[[ $record == *"$packages" && $recorded_dir -ef $dir ]]
}

# conda_tool prints the first package manager that can reach conda-forge.
conda_tool() {
	local tool
	for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
		command -v "$tool" && return
	done
	return 1
}

# from_conda NAME SPEC... makes the environment .deps/conda/NAME.
from_conda() {
	local dir=$deps/conda/$1 home=$deps/cache/conda tool settings
	shift
	if ! is_installed "$dir" "$@"; then
		tool=$(conda_tool) || return
		say "Getting $* from conda-forge with ${tool##*/}"
		rm -rf "$dir"
		mkdir -p "$home" "$deps/conda"
		# The tools keep caches, locks and a list of environments under HOME, so they get a HOME of
		# their own, which shares only the user's settings (mirrors, proxies, certificates).
		for settings in .condarc .mambarc; do
			if [[ -f ${HOME:-}/$settings ]]; then
				ln -sf "$HOME/$settings" "$home/$settings"
			fi
		done
		if ! HOME=$home XDG_CACHE_HOME=$home/.cache XDG_DATA_HOME=$home/.data MAMBA_ROOT_PREFIX=$home/root \
			CONDA_PKGS_DIRS=$home/pkgs CONDA_ENVS_DIRS=$home/envs \
			"$tool" create --yes --prefix "$dir" --override-channels --channel conda-forge "$@" >"$home/log" 2>&1; then
			cat "$home/log" >&2
			return 1
		fi
		if [[ -e $dir/lib/librdmacm.so.1 ]]; then
			use_system_ibacm "$dir/lib/librdmacm.so.1" || return
		fi
		mark_installed "$dir" "$@"
	fi
	echo "$dir"
}

# use_system_ibacm LIBRDMACM removes the environment's folder from the path of ibacm's socket in that library.
# In a deep checkout the path is too long for a socket, and librdmacm aborts at its first connection.
use_system_ibacm() {
	# The folder moves behind the NUL that ends the path, so the file keeps its size.
	LC_ALL=C sed -i --follow-symlinks -z -E 's|^/(.*)(/var/run/ibacm\.sock)$|\2\x00\1|' "$1"
}

# from_wheel NAME SPEC... unpacks those Python packages, and none they depend on, into .deps/wheel/NAME.
from_wheel() {
	local dir=$deps/wheel/$1
	shift
	if ! is_installed "$dir" "$@"; then
		say "Getting $* with pip"
		rm -rf "$dir"
		PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-cache-dir --no-deps \
			--only-binary :all: --target "$dir" "$@" >&2 || return
		mark_installed "$dir" "$@"
	fi
	echo "$dir"
}

# add_wheels PREFIX SPEC... installs those Python packages, and none they depend on, into a conda environment.
add_wheels() {
	local prefix=$1
	shift
	PIP_ROOT_USER_ACTION=ignore "$prefix/bin/python" -m pip install --quiet --no-cache-dir --no-deps \
		--disable-pip-version-check --only-binary :all: "$@" >&2 || return
	echo "$prefix"
}

# from_debian NAME PACKAGE... unpacks those packages, and none they depend on, into .deps/debian/NAME.
# A name that ends in :arm64 is the package for 64-bit Arm.
from_debian() {
	local dir=$deps/debian/$1 state=$deps/cache/apt deb
	shift
	if ! is_installed "$dir" "$@"; then
		command -v apt-get >/dev/null || return
		say "Getting $* from the system's package archive"
		rm -rf "$dir"
		mkdir -p "$dir" "$state/lists/partial"
		# apt gets the system's sources, state of its own, and none of the hooks that write elsewhere.
		cat >"$state/apt.conf" <<-CONF
			Dir::State::Lists "$state/lists";
			Dir::Cache "$state";
			APT::Sandbox::User "$(id -un)";
			Acquire::Retries 3;
			#clear APT::Update;
		CONF
		if [[ $* == *:arm64* ]]; then
			echo 'APT::Architectures:: "arm64";' >>"$state/apt.conf"
		fi
		apt-get -qq -c "$state/apt.conf" update >&2
		(cd "$dir" && apt-get -qq -c "$state/apt.conf" download "$@" >&2) || return
		for deb in "$dir"/*.deb; do
			dpkg-deb --fsys-tarfile "$deb" | tar -C "$dir" --exclude='*.a' --no-same-owner -x || return
			rm "$deb" || return
		done
		mark_installed "$dir" "$@"
	fi
	echo "$dir/usr"
}
