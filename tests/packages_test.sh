#!/usr/bin/env bash
# packages_test.sh PACKAGES: uses the .deb files and the AppImage outside the checkout. Needs root for neither.
set -euo pipefail

packages=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export HOME=$work XDG_CACHE_HOME=$work/cache

use() {
  "$1" run "$2/digits_int8.tflite" --input "$2/digit.png" 2>/dev/null | grep -m1 -A2 class | grep -q seven
  "$1" quantize "$2/digits_float.tflite" --input "$2/digits" -o "$3.tflite" &>/dev/null
  "$1" export "$3.tflite" --format svg,png -o "$3" 2>/dev/null
  grep -q CONV_2D "$3/$3.svg"
}

# apt tells whether it could meet the packages' needs, and dpkg lays their files out as it would under /.
apt-get install --simulate --reinstall "$packages"/*.deb >/dev/null
for package in "$packages"/*.deb; do dpkg-deb --extract "$package" root; done
use root/usr/bin/flatlens root/usr/share/flatlens/samples deb

image=$(echo "$packages"/*.AppImage)
"$image" --version >/dev/null
unpacked=$(echo cache/flatlens/appimage-*)
use "$image" "$unpacked/usr/share/flatlens/samples" appimage
LD_DEBUG=files "$image" export appimage.tflite --format png -o again 2>&1 | grep 'calling init.*libQt6' >loaded
test -s loaded && test "$(grep -vc "$unpacked" loaded)" = 0
