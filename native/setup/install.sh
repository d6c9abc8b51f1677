#!/usr/bin/env bash
# Installs the programs that make built, and the UCX that it fetched, under DESTDIR and PREFIX.
set -euo pipefail
cd "$(dirname "$0")/../.."
source native/setup/layout.sh

root=${DESTDIR:-}${PREFIX/#\~/$HOME}
mkdir -p "$root/bin"
# A runner-cuda or a UCX from an earlier install would be found, and would not match.
rm -rf "$root/bin/runner-cuda" "$root/lib/runner/ucx" "$root/share/runner"
install -m 755 bin/runner "$root/bin"
if [[ -e bin/runner-cuda ]]; then
	install -m 755 bin/runner-cuda "$root/bin"
fi
copy_manual "$root/share/runner"
if [[ -e .deps/ucx ]]; then
	copy_ucx .deps/ucx "$root"
fi
echo "Installed $root/bin/runner"
