#!/usr/bin/env bash
# make_appimage.sh ARCHIVE: makes the AppImage of what make_archive.sh packed, beside it.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

app=$work/AppDir
mkdir -p "$app/usr"
tar -C "$app/usr" --strip-components 1 -xf "$1"
ln -s usr/bin/flatlens "$app/AppRun"
ln -s usr/share/applications/flatlens.desktop usr/share/icons/hicolor/scalable/apps/flatlens.svg "$app"
ln -s flatlens.svg "$app/.DirIcon"
cp /usr/share/doc/libsquashfuse-dev/copyright "$app/usr/share/doc/flatlens/licenses/libsquashfuse-dev.txt"
mksquashfs "$app" "$work/image" -comp gzip -all-root -no-xattrs -quiet -no-progress

# The image needs only zlib, so the library's other decompressors are left out.
unused=(LZ4_decompress_safe ZSTD_decompress ZSTD_isError lzma_stream_buffer_decode lzo1x_decompress_safe)
"${CXX:-g++}" -std=c++20 -Os -s -DIMAGE_DIGEST="\"$(sha256sum "$work/image" | cut -c1-16)\"" "$here/appimage/runtime.cpp" \
  -l:libsquashfuse.a -lz "${unused[@]/*/-Wl,--defsym,&=0}" -o "$work/runtime"
printf 'AI\2' | dd of="$work/runtime" bs=1 seek=8 conv=notrunc status=none

out=${1%.tar.gz}.AppImage
cat "$work/runtime" "$work/image" >"$out"
chmod +x "$out"
echo "$out" >&2
