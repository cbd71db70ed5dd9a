# Sourced by ./dev. Finds each tool, or installs it in the user's cache folder, or says what to install.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/abreast
toolchain=$cache/toolchain
export PATH=$toolchain/bin:$cache/tools/bin:$PATH
export CARGO_BUILD_BUILD_DIR=${CARGO_BUILD_BUILD_DIR:-$cache/builds/$(pwd | cksum | cut -d' ' -f1)}
export CARGO_TARGET_DIR=$PWD/target

wasm=wasm32-unknown-unknown
conda_rust=1.96.0

fail() {
  echo "$1" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# from_conda WHAT_TO_DO_OTHERWISE PACKAGE...
from_conda() {
  local advice=$1 verb=create
  shift
  has micromamba || fail "$advice, or install micromamba and let ./dev fetch it."
  [[ -d $toolchain/conda-meta ]] && verb=install
  echo "Installing $* in $toolchain" >&2
  micromamba "$verb" --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge "$@" ||
    fail "$advice; micromamba could not fetch it."
  hash -r
}

has_wasm_target() {
  has rustc && [[ -d $(rustc --print target-libdir --target $wasm) ]]
}

# zstd is written in C, and Apple's clang cannot compile it to wasm.
has_wasm_clang() {
  has clang && has llvm-ar && [[ $(clang --print-targets) == *wasm32* ]]
}

need_site_tools() {
  has_wasm_target || { has rustup && rustup target add $wasm 2>/dev/null && has_wasm_target; } ||
    from_conda "Install Rust with rustup (https://rustup.rs)" rust=$conda_rust rust-std-$wasm=$conda_rust
  has_wasm_clang || from_conda "Install LLVM's clang and llvm-ar (Debian: clang llvm; Homebrew: llvm)" clang llvm-tools
  has node || from_conda "Install Node.js 20 or later" nodejs
  has zip || from_conda "Install zip" zip

  local version
  version=$(grep -A1 '^name = "wasm-bindgen"$' Cargo.lock | sed -n 's/^version = "\(.*\)"/\1/p')
  if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $version" ]]; then
    # Unoptimised, it builds much sooner and still binds in seconds.
    local root=$cache/tools
    [[ -d $toolchain/conda-meta ]] && root=$toolchain
    env -u CARGO_BUILD_BUILD_DIR -u CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_DEBUG_ASSERTIONS=false \
      cargo install wasm-bindgen-cli --version "$version" --locked --debug --bin wasm-bindgen --root "$root" --force
  fi
}

# Debian 12's version is too old for what current Rust and wasm-bindgen emit.
need_wasm_opt() {
  has wasm-opt && (($(wasm-opt --version | cut -d' ' -f3) >= 116)) ||
    from_conda "Install binaryen 116 or later, for wasm-opt" binaryen
}

need_linters() {
  cargo fmt --version &>/dev/null && cargo clippy --version &>/dev/null || rustup component add rustfmt clippy ||
    fail "Install rustfmt and clippy for your Rust toolchain."
}

need_browser() {
  CHROMIUM=${CHROMIUM:-$(command -v chromium chromium-browser google-chrome | head -n1 || true)}
  [[ -x $CHROMIUM ]] || fail "Install Chromium, or set CHROMIUM to the path of a Chromium or Chrome."
  export CHROMIUM
  if [[ ! tests/browser/node_modules/.package-lock.json -nt tests/browser/package-lock.json ]]; then
    has npm || fail "Install npm, which comes with Node.js."
    npm ci --prefix tests/browser --no-audit --no-fund
  fi
}

# need_python NAME REQUIREMENTS: an environment in the cache folder, with these packages.
need_python() {
  local home=$cache/$1
  cmp -s "$2" "$home/requirements.txt" && return
  python3 -m venv "$home" || fail "Install Python 3 with its venv module (Debian: python3-venv)."
  "$home/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
  cp "$2" "$home/requirements.txt"
}
