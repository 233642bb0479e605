# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Sourced, not run.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build_packages=(g++ cmake ninja-build antlr4 libantlr4-runtime-dev libeigen3-dev libcli11-dev
  libfmt-dev nlohmann-json3-dev libxxhash-dev libboost-dev uuid-dev coinor-libcbc-dev zlib1g-dev
  gfortran catch2)
# Some tests are skipped without MPI or locales, and scripts/check-install compiles twice without ccache.
# shellcheck disable=SC2034
test_packages=(libopenmpi-dev openmpi-bin locales ccache)

say() {
  printf '==> %s\n' "$*" >&2
}

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

is_installed() {
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  if [[ -n ${CONDA_PREFIX:-} && -x $CONDA_PREFIX/bin/antlr4 ]]; then
    return # The environment of environment.yml is active, and has what is needed.
  fi
  if ! command -v apt-get >/dev/null; then
    say "There is no apt here, so nothing is installed. Use environment.yml, or get the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "there is no sudo. Use environment.yml (see docs/install.md), or as root run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq || say "Some package lists could not be updated."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

python_env=$PWD/build/python-env

# Makes the environment that builds, tests and lints the Python package, unless it is up to date.
install_python_packages() {
  cmp -s python/requirements-dev.txt "$python_env/installed" && return
  install_packages python3-dev python3-venv
  say "Installing with pip, into $python_env: $(xargs <python/requirements-dev.txt)"
  python3 -m venv "$python_env"
  "$python_env/bin/pip" install --quiet --disable-pip-version-check --requirement python/requirements-dev.txt
  cp python/requirements-dev.txt "$python_env/installed"
}

# Arguments go to CMake. An existing build folder keeps its generator.
configure() {
  install_packages "${build_packages[@]}"
  local generator=()
  if [[ ! -f build/CMakeCache.txt ]] && command -v ninja >/dev/null; then
    generator=(-G Ninja)
  fi
  cmake -S . -B build "${generator[@]}" --log-level=WARNING "$@"
}

build() {
  say "Building"
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}
