#!/usr/bin/env bash
# Unpacks Debian's arm64 packages and all that they depend on into a folder, without installing anything.
# usage: make_arm_sysroot.sh FOLDER PACKAGE...
set -euo pipefail

sysroot=$(realpath -m "$1")
state=$sysroot.apt
mkdir -p "$sysroot/proc" "$state/lists/partial" "$state/archives/partial"
touch "$state/status"
options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
  -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
apt-get "${options[@]}" update
apt-get "${options[@]}" install -y --download-only --no-install-recommends "${@:2}"
for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$sysroot"; done

# An absolute link would lead to this machine's own files.
find "$sysroot" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$sysroot$(readlink "$link")" "$link"
done

# LiteRT chooses its kernels by this file, and qemu-user would show it that of the host. It describes a Cortex-A76.
cat >"$sysroot/proc/cpuinfo" <<'END'
processor	: 0
Features	: fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp
CPU implementer	: 0x41
CPU architecture: 8
CPU variant	: 0x4
CPU part	: 0xd0b
CPU revision	: 1

END
