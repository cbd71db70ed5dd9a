# Sourced by ./dev. The baselines live in a Python environment of their own, and the inputs beside it.

# It wants a newer Node.js than anything else here does.
need_promptfoo() {
  export BENCH_NODE=node BENCH_PROMPTFOO=$cache/promptfoo
  if (($(node -p 'parseInt(process.versions.node)') < 24)); then
    BENCH_NODE=$cache/node/bin/node
    [[ -x $BENCH_NODE ]] || toolchain=$cache/node from_conda "Install Node.js 24 or later" 'nodejs>=24'
  fi
  # Its optional packages are gigabytes, and it needs only its database's.
  [[ -d $BENCH_PROMPTFOO/node_modules/promptfoo ]] ||
    npm install --prefix "$BENCH_PROMPTFOO" --silent --omit=optional --ignore-scripts promptfoo@0.126.0 \
      "@libsql/linux-$(node -p process.arch)-gnu@0.5"
}

bench() {
  need_browser
  [[ -x $(type -P time) ]] && has unzip && has unshare || fail "The benchmarks need Linux, GNU time and unzip (Debian: time unzip)."
  need_python bench-python bench/requirements.txt
  # Its report needs none of the gigabytes that running a model does.
  "$cache/bench-python/bin/pip" install --quiet --no-deps evalmetry==1.1.1
  need_promptfoo
  mkdir -p "$cache/bench-data"
  BENCH_TOOLS=$cache/bench-python/bin BENCH_DATA=$cache/bench-data node bench/main.js "$@"
}
