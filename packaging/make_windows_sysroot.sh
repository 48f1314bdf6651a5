#!/usr/bin/env bash
# make_windows_sysroot.sh FOLDER: builds the libraries that the core needs for Windows, static, from Debian's sources.
set -euo pipefail

sysroot=$(realpath -m "$1")
host=x86_64-w64-mingw32
jobs=${FLATLENS_JOBS:-$(nproc)}
mkdir -p "$sysroot"/{include,lib/pkgconfig,share} "$sysroot.sources/lists/partial"
cd "$sysroot.sources"

# The same archive as this machine's packages come from.
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
apt-get indextargets --format "deb-src \$(REPO_URI) $release main" "Release: $release" 'Origin: Debian' | sort -u >sources.list
options=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/lists"
  -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
apt-get "${options[@]}" update

# with_sources PACKAGE COMMAND...: runs the command in them, unless that has been done.
with_sources() {
  [ ! -f "$1.done" ] || return 0
  echo "Building $1" >&2
  rm -rf "$1" && mkdir "$1"
  (cd "$1" && apt-get "${options[@]}" source "$1" && cd ./*/ && "${@:2}") &>"$1.log" || { tail -30 "$1.log" >&2 && exit 1; }
  touch "$1.done"
}

by_cmake() {
  cmake -B out -G Ninja -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=x86_64 -DCMAKE_C_COMPILER=$host-gcc-posix \
    -DCMAKE_CXX_COMPILER=$host-g++-posix -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O2 -DCMAKE_CXX_FLAGS='-O1 -DNDEBUG' \
    -DCMAKE_FIND_ROOT_PATH="$sysroot" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY \
    -DCMAKE_INSTALL_PREFIX="$sysroot" -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@" &&
    ninja -C out -j "$jobs" install
}

# by_hand LIBRARY 'COMPILER AND FLAGS' SOURCE...
by_hand() {
  mkdir out && printf '%s\n' "${@:3}" | xargs -P "$jobs" -I{} sh -c "$host-$2 -O1 -w -c {} -o out/\$(basename {}).o" &&
    $host-ar rcs "$sysroot/lib/lib$1.a" out/*.o
}

# describe NAME LIBRARY [CFLAGS]: for pkg-config.
describe() { printf 'Name: %s\nDescription:\nVersion: 1\nLibs: -l%s\nCflags: %s\n' "$1" "$2" "${3:-}" >"$sysroot/lib/pkgconfig/$1.pc"; }

exif() {
  echo '#define GETTEXT_PACKAGE "libexif"' >config.h
  describe libexif exif
  by_hand exif "gcc-posix -I. -I$sysroot/include" libexif/*.c libexif/*/*.c
}

b64() { by_hand b64 'gcc-posix -Iinclude' src/*.c; }

icu() {
  printf '.section .rdata\n.balign 16\n.globl icudt72_dat\nicudt72_dat: .incbin "source/data/in/icudt72l.dat"\n' >data.s
  describe icu-uc icuuc -DU_STATIC_IMPLEMENTATION
  by_hand icuuc 'g++-posix -Isource/common -DU_STATIC_IMPLEMENTATION -DU_COMMON_IMPLEMENTATION' source/common/*.cpp data.s
}

stb() {
  printf '#include <stb/stb_image.h>\n#include <stb/stb_image_write.h>\n' >stb.c
  by_hand stb "gcc-posix -I$sysroot/include -DSTB_IMAGE_IMPLEMENTATION -DSTB_IMAGE_WRITE_IMPLEMENTATION" stb.c
}

# What is the same on any system comes from this one.
cp -r /usr/include/{b64,CLI,csv.h,eigen3,farmhash.h,gemmlowp,libexif,nlohmann,stb,unicode} /usr/$host/include/{zconf,zlib}.h "$sysroot/include"
cp -r /usr/share/{cmake,eigen3} "$sysroot/share"
cp /usr/$host/lib/libz.a "$sysroot/lib"
describe zlib z

with_sources libb64 b64
with_sources libcsv by_hand csv 'gcc-posix -I.' libcsv.c
with_sources farmhash by_hand farmhash 'g++-posix -Isrc' src/farmhash.cc
with_sources libstb stb
with_sources libexif exif
with_sources fmtlib by_cmake -DFMT_{DOC,TEST}=OFF
with_sources libzip by_cmake -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF -DENABLE_{BZIP2,LZMA,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO}=OFF
with_sources libpng1.6 by_cmake -DPNG_{SHARED,TESTS,EXECUTABLES}=OFF
with_sources libjpeg-turbo by_cmake -DENABLE_SHARED=OFF -DWITH_{SIMD,TURBOJPEG}=OFF
with_sources pcre2 by_cmake -DPCRE2_BUILD_{TESTS,PCRE2GREP}=OFF
with_sources libsamplerate by_cmake -DLIBSAMPLERATE_EXAMPLES=OFF
with_sources libsndfile by_cmake -DBUILD_{PROGRAMS,EXAMPLES}=OFF -DENABLE_{EXTERNAL_LIBS,MPEG,CPACK}=OFF -DINSTALL_MANPAGES=OFF
with_sources flatbuffers by_cmake -DFLATBUFFERS_BUILD_{TESTS,FLATC,FLATHASH}=OFF -DCMAKE_CXX_FLAGS='-O1 -w'
with_sources protobuf by_cmake -Dprotobuf_{BUILD_TESTS,BUILD_PROTOC_BINARIES,WITH_ZLIB}=OFF
with_sources icu icu
touch "$sysroot/complete"
