#!/bin/sh
# Builds the committed auditors. It needs x86_64-linux-gnu-gcc and aarch64-linux-gnu-gcc.
set -eu
cd "$(dirname "$0")"
stubs=$(mktemp -d)
trap 'rm -r "$stubs"' EXIT

# A test finds this digest in each auditor, and so knows that it was built from these sources.
digest=$(cat auditor.h launch.c loader.c tls.c | sha256sum | cut -d' ' -f1)

build() {
	compiler=$1 output=$2
	# Empty stand-ins leave the symbols without versions, so the auditor loads with any glibc.
	for name in libc.so.6 libdl.so.2; do
		"$compiler" -shared -nostdlib -Wl,-soname,"$name" -o "$stubs/$name" -x c /dev/null
	done
	"$compiler" -std=gnu11 -Os -Wall -Wextra -Werror -fPIC -fvisibility=hidden -fno-stack-protector -U_FORTIFY_SOURCE \
		-shared -nostdlib -s -Wl,-z,now,-z,norelro,-z,noseparate-code,--no-as-needed,-soname,"auditor-$digest" \
		-o "$output" launch.c loader.c tls.c "$stubs/libc.so.6" "$stubs/libdl.so.2"
	chmod a-x "$output"
}

build x86_64-linux-gnu-gcc amd64.so
build aarch64-linux-gnu-gcc arm64.so
