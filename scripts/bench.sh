# Sourced by ./dev. The baselines live in a Python environment of their own, and the inputs beside it.

bench() {
  need_browser
  [[ -x $(type -P time) ]] && has unzip || fail "Install GNU time and unzip (Debian: time unzip)."
  need_python bench-python bench/requirements.txt
  # Its report needs none of the gigabytes that running a model does.
  "$cache/bench-python/bin/pip" install --quiet --no-deps evalmetry==1.1.1
  mkdir -p "$cache/bench-data"
  BENCH_TOOLS=$cache/bench-python/bin BENCH_DATA=$cache/bench-data node bench/main.js "$@"
}
