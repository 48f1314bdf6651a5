#!/usr/bin/env bash
# make_debs.sh BUILD OUT: packs a finished build as .deb files, and fails if lintian finds an error in them.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1")
out=$2
version=$("$build/flatlens" --version | cut -d' ' -f2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/flatlens" "$out"
cp -r "$here/debian" "$work/flatlens"
debian=$work/flatlens/debian

# The project has no address. Who distributes the packages can give theirs, as Debian's tools take it.
excused=(--suppress-tags "malformed-contact,bogus-mail-host-in-debian-changelog")
if [ -n "${DEBEMAIL:-}" ]; then
  sed -i "s/^Maintainer: .*/Maintainer: ${DEBFULLNAME:?} <$DEBEMAIL>/" "$debian/control"
  excused=()
fi

cat >"$debian/changelog" <<END
flatlens ($version) unstable; urgency=medium

  * Version $version.

 -- ${DEBFULLNAME:-The flatlens authors} <${DEBEMAIL:-}>  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END

# The notices of the libraries whose code is compiled into ours go with every copy of it.
mkdir "$debian/licenses"
while read -r package; do
  cp "/usr/share/doc/$package/copyright" "$debian/licenses/$package.txt"
done <"$here/compiled-in-packages.txt"
echo debian/licenses | tee "$debian/flatlens.docs" >"$debian/libflatlens0.docs"
{
  cat "$here/../LICENSE"
  printf '\nThe programs and the library contain code of other libraries, whose notices are\n'
  printf 'in licenses/ beside this file in the packages flatlens and libflatlens0.\n'
} >"$debian/copyright"

(cd "$work/flatlens" && BUILD=$build DEB_RULES_REQUIRES_ROOT=no debian/rules binary) >&2
lintian --allow-root --fail-on error "${excused[@]}" "$work"/*.deb >&2
mv -v "$work"/*.deb "$out" >&2
