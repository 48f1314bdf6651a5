#!/usr/bin/env bash
# make_archive.sh BUILD OUT: packs a finished build with the libraries it needs, to run from wherever it is unpacked.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
build=$1
out=$2
name=$("$build/flatlens" --version | tr ' ' -)-linux-$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

prefix=$work/$name
private=$prefix/libexec/flatlens
licenses=$prefix/share/doc/flatlens/licenses
cmake --install "$build" --prefix "$prefix" --strip >/dev/null

libraries_of() { ldd "$@" | awk '$2 == "=>" { print $3 }' | sort -u; }

add_license() {
  install -Dm644 "/usr/share/doc/$1/copyright" "$licenses/$1.txt"
  dpkg-query -W -f='${source:Package} ${source:Version}\n' "$1" >>"$licenses/debian-sources.txt"
}

# bundle FILE FOLDER
bundle() {
  local real owner
  real=$(realpath "$1")
  install -Dm644 "$real" "$2/$(basename "$1")"
  # dpkg knows some of the files in /usr/lib as /lib.
  owner=$(dpkg-query -S "*${real#/usr}")
  add_license "${owner%%:*}"
}

# The C and C++ runtimes and fontconfig must be the system's own, and with them all that they load.
programs=("$build"/flatlens{,-graphics.so,-layout})
mapfile -t system < <(libraries_of "${programs[@]}" | grep -E '/lib(stdc\+\+|fontconfig)\.so')
left_out=$(printf '%s\n' "${system[@]}" && libraries_of "${system[@]}")

plugins=()
for plugin in platforms/libq{xcb,offscreen} imageformats/libq{jpeg,svg} iconengines/libqsvgicon \
  platforminputcontexts/libcomposeplatforminputcontextplugin; do
  plugins+=("$(qtpaths6 --plugin-dir)/$plugin.so")
  bundle "${plugins[-1]}" "$private/${plugin%/*}"
done
libraries_of "${programs[@]}" "${plugins[@]}" | grep -vxF "$left_out" | grep -vE '/lib(resolv|pthread|dl|rt)\.so' |
  while read -r library; do bundle "$library" "$private"; done
install -m644 "$here/qt.conf" "$private"

for font in /usr/share/fonts/opentype/inter/Inter-{Regular,SemiBold}.otf; do bundle "$font" "$private"; done
while read -r package; do add_license "$package"; done <"$here/compiled-in-packages.txt"
sort -uo "$licenses/debian-sources.txt" "$licenses/debian-sources.txt"
cp -rL /usr/share/common-licenses "$licenses"

find "$prefix" -type f \( -name '*.so*' -o -path "$private/flatlens*" \) | while read -r file; do
  patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to "$(dirname "$file")" "$private")" "$file"
done

mkdir -p "$out"
tar -C "$work" --owner 0 --group 0 --sort name -czf "$out/$name.tar.gz" "$name"
echo "$out/$name.tar.gz" >&2
