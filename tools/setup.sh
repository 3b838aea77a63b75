# shellcheck shell=bash
# What tools/tilesim, tools/test and .ci/run share: installing packages and building. It prints only to standard error.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=$root/build

# install_packages LIST...: those of tools/packages/LIST.txt that are missing.
install_packages() {
  local list wanted missing as_root=()
  mapfile -t wanted < <(for list in "$@"; do grep -v '^#' "$root/tools/packages/$list.txt"; done | sort -u)
  mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") <(
    dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null | sed -n 's/^installed //p' | sort -u))
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This set-up is for Debian 12. Elsewhere, install the like of tools/packages/build.txt and use CMake." >&2
    return 2
  fi
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# build_targets TARGET...: silent when they are up to date. Runs started side by side take turns.
build_targets() (
  mkdir -p "$build"
  exec 9>"$build/.lock"
  flock 9
  [[ -f $build/CMakeCache.txt && (-f $build/build.ninja || -f $build/Makefile) ]] || cmake -S "$root" -B "$build" -G Ninja >&2
  cmake --build "$build" --parallel "$(nproc)" --target "$@" 2>&1 |
    { grep --line-buffered -vE 'Re-checking globbed|no work to do|Built target' || true; } >&2
)
