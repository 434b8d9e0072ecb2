# What the scripts in this folder share.
# shellcheck shell=sh

root=$(CDPATH='' cd -- "$(dirname -- "$(readlink -f -- "$0")")/.." && pwd -P)
deps=$(readlink -m -- "${WHERRY_DEPS_DIR:-$root/.deps}")
export CMAKE_BUILD_PARALLEL_LEVEL="${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
# Where setup puts clang 22 if the distribution lacks it.
PATH=$PATH:$deps/llvm/bin

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the script, and exits with $1.
usage() {
  text=$(sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0")
  if [ "$1" -eq 0 ]; then printf '%s\n' "$text"; else printf '%s\n' "$text" >&2; fi
  exit "$1"
}

# configure SOURCE BUILD [CMAKE_OPTION]...
configure() {
  source=$1 build=$2
  shift 2
  # CMake refuses a build folder that has moved.
  if [ -f "$build/CMakeCache.txt" ] &&
    ! grep -qxF "CMAKE_CACHEFILE_DIR:INTERNAL=$build" "$build/CMakeCache.txt"; then
    rm -rf -- "$build/CMakeCache.txt" "$build/CMakeFiles"
  fi
  cmake -S "$source" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=RelWithDebInfo \
    "-DWHERRY_DEPS_DIR=$deps" "$@"
}
