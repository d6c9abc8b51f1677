#!/usr/bin/env bash
# Installs what make built, and the UCX that it fetched, under DESTDIR and PREFIX.
set -euo pipefail
cd "$(dirname "$0")/../.."
source native/setup/layout.sh

root=${DESTDIR:-}${PREFIX/#\~/$HOME}
mkdir -p "$root/bin"
# A runner-cuda or a UCX from an earlier install would be found, and would not match.
rm -rf "$root/bin/runner-cuda" "$root/lib/runner/ucx" "$root/share/runner"
install -m 755 bin/runner "$root/bin"
[[ ! -e bin/runner-cuda ]] || install -m 755 bin/runner-cuda "$root/bin"
copy_manual "$root/share/runner"
[[ ! -e .deps/ucx ]] || copy_ucx .deps/ucx "$root"
echo "Installed $root/bin/runner"
