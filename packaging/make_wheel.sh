#!/usr/bin/env bash
# make_wheel.sh PYTHON BUILD OUT: builds the wheel for that Python, with the libraries it needs and their notices inside.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=$1
PATH=$(dirname "$python"):$PATH # for a newer patchelf than Debian's
# CMake's own choice, where Python's would be g++. Under one name, ccache serves this build from the usual one.
export CXX=${CXX:-c++}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m pip wheel -q --no-deps --no-build-isolation -w "$work/plain" -C build-dir="$2" \
  -C cmake.define.FLATLENS_WERROR="${FLATLENS_WERROR:-OFF}" "$root"
"$root/packaging/make_small_icu_data.sh" "$work"
LD_LIBRARY_PATH=$work "$python" -m auditwheel repair -w "$work/repaired" "$work"/plain/*.whl 2>"$work/log" ||
  { cat "$work/log" >&2 && exit 1; }
"$python" -m wheel unpack -d "$work/unpacked" "$work"/repaired/*.whl >/dev/null
tree=$(echo "$work"/unpacked/*)

# auditwheel counts on X11 and GLib, which Qt loads and a small container lacks.
ldd "$tree"/flatlens/{flatlens-*,platforms/*} | awk '$3 ~ "^/(usr/)?lib" { print $3 }' | sort -u |
  grep -vE '/lib(c|m|z|gcc_s|stdc\+\+)\.so' | while read -r library; do
  install -m644 "$library" "$tree/flatlens.libs"
done
# Debian's expat takes one function from glibc 2.36, which Ubuntu 22.04 lacks. libbsd has it too.
cc -shared -s -Wl,-soname,libexpat.so.1 -o "$tree/flatlens.libs/libexpat.so.1" \
  -Wl,--whole-archive -l:libexpat.a -Wl,--no-whole-archive -l:libbsd.so.0
for library in "$tree"/flatlens.libs/*; do
  readelf -d "$library" | grep -q 'PATH.*ORIGIN' || patchelf --set-rpath "\$ORIGIN" "$library"
done
cp /usr/share/fonts/opentype/inter/Inter-{Regular,SemiBold}.otf "$tree/flatlens"

licenses=$(echo "$tree"/*.dist-info)/licenses
{
  cat "$root/packaging/compiled-in-packages.txt"
  printf '%s\n' fonts-inter qt6-qpa-plugins
  for library in "$tree"/flatlens.libs/*; do
    # auditwheel puts a hash into each name.
    dpkg-query -S "*/$(basename "$library" | sed -E 's/-[0-9a-f]{8}\./\./')" | cut -d: -f1
  done
} | sort -u | while read -r package; do
  cp "/usr/share/doc/$package/copyright" "$licenses/$package.txt"
  dpkg-query -W -f='${source:Package} ${source:Version}\n' "$package" >>"$licenses/debian-sources.txt"
done
cp -L /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2,LGPL-2.1,LGPL-3} "$licenses"
cp "$("$python" -c 'from importlib.metadata import files; print(next(f for f in files("nanobind") if f.name == "LICENSE").locate())')" \
  "$licenses/nanobind.txt"

mkdir -p "$3"
rm -f "$3"/*.whl
"$python" -m wheel pack -d "$3" "$tree" >&2
advzip -q -z -2 "$3"/*.whl
