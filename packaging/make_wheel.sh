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
"$python" -m auditwheel repair -w "$work/repaired" "$work"/plain/*.whl 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }
"$python" -m wheel unpack -d "$work/unpacked" "$work"/repaired/*.whl >/dev/null

tree=$(echo "$work"/unpacked/*)
licenses=$(echo "$tree"/*.dist-info)/licenses
{
  cat "$root/packaging/compiled-in-packages.txt"
  for library in "$tree"/flatlens.libs/*; do
    # auditwheel puts a hash into each name.
    dpkg-query -S "*/$(basename "$library" | sed -E 's/-[0-9a-f]{8}\./\./')" | cut -d: -f1
  done
} | sort -u | while read -r package; do
  cp "/usr/share/doc/$package/copyright" "$licenses/$package.txt"
  dpkg-query -W -f='${source:Package} ${source:Version}\n' "$package" >>"$licenses/debian-sources.txt"
done
cp -L /usr/share/common-licenses/{Apache-2.0,LGPL-2,LGPL-2.1} "$licenses"
cp "$("$python" -c 'from importlib.metadata import files; print(next(f for f in files("nanobind") if f.name == "LICENSE").locate())')" \
  "$licenses/nanobind.txt"

mkdir -p "$3"
rm -f "$3"/*.whl
"$python" -m wheel pack -d "$3" "$tree" >&2
