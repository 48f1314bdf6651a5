#!/usr/bin/env bash
# make_small_icu_data.sh FOLDER: writes a libicudata without the locales, which would be half of the wheel.
set -euo pipefail

library=$(realpath "$(pkgconf --variable=libdir icu-uc)/libicudata.so")
release=$(pkgconf --modversion icu-uc | cut -d. -f1)
out=$(realpath "$1")/libicudata.so.$release
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

package=icudt${release}l.dat
objcopy -O binary -j .rodata "$library" "$package"
# Normal forms, properties of characters and the names of encodings stay.
icupkg -l "$package" | grep -vE '^(nfkc.*\.nrm|cnvalias\.icu|uemoji\.icu|ulayout\.icu)$' >unused.txt
icupkg -r unused.txt "$package"
genccode -a gcc -e "icudt$release" "$package" >/dev/null
cc -shared -Wl,-soname,"$(basename "$out")" -o "$out" ./*.S
