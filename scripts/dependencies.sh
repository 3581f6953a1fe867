#!/bin/sh
# dependencies.sh build|test|ci
# Installs the Debian packages that are missing for that purpose. Elsewhere, names them and fails.
set -eu

missing=
need() {
  package=$1
  shift
  "$@" >/dev/null 2>&1 || missing="$missing $package"
}
has_pytest() { python3 -m pytest --version || /usr/bin/python3 -m pytest --version; }
has_libc() { echo '#include <stdio.h>' | "${CC:-cc}" -E -; }

need gcc command -v "${CC:-cc}"
need libc6-dev has_libc
need cmake command -v cmake
need pkg-config command -v pkg-config
need libjansson-dev pkg-config --exists jansson
if [ "$1" != build ]; then
  need libcmocka-dev pkg-config --exists cmocka
  need python3-pytest has_pytest
  need g++ command -v c++
  need git command -v git
fi
if [ "$1" = ci ]; then
  for package in chromium make clang clang-format clang-tidy libclang-rt-dev python3-venv python3-dev; do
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
