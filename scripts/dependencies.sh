#!/bin/sh
# dependencies.sh build|test|ci
# Installs the Debian packages that are missing for that purpose. Elsewhere, names them and fails.
# The compiler, CMake and Python are not installed, since Debian's are too old.
set -eu

missing=
need() {
  package=$1
  shift
  "$@" >/dev/null 2>&1 || missing="$missing $package"
}
has_libc() { echo '#include <stdio.h>' | "${CC:-cc}" -E -; }

for tool in "${CC:-cc}" cmake; do
  command -v "$tool" >/dev/null && continue
  echo "$tool is missing. berth needs GCC 16 or Clang 22, and CMake 4.4." >&2
  exit 1
done

need libc6-dev has_libc
need pkg-config command -v pkg-config
need libjansson-dev pkg-config --exists jansson
if [ "$1" != build ]; then
  need libcmocka-dev pkg-config --exists cmocka
  need git command -v git
fi
if [ "$1" = ci ]; then
  for package in chromium make clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev; do
    need "$package" sh -c "dpkg-query -W -f '\${Status}' $package | grep -q 'ok installed'"
  done
fi
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
if ! command -v apt-get >/dev/null || ! command -v "${as_root:-sh}" >/dev/null; then
  echo "Install these, by their Debian names, and run make again:$missing" >&2
  exit 1
fi
echo "Installing:$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
