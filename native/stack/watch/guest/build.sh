#!/bin/sh
# Builds the committed guest libraries. It needs x86_64-linux-gnu-gcc and aarch64-linux-gnu-gcc.
set -eu
cd "$(dirname "$0")"

# With no C library to link to, the symbols have no versions, so the library loads with any glibc.
build() {
	"$1" -std=gnu11 -Os -Wall -Wextra -Werror -fPIC -fvisibility=hidden -fno-stack-protector -U_FORTIFY_SOURCE \
		-shared -nostdlib -s -Wl,-z,now,-z,norelro,-z,noseparate-code -o "$2" guest.c
	chmod a-x "$2"
}

build x86_64-linux-gnu-gcc amd64.so
build aarch64-linux-gnu-gcc arm64.so
