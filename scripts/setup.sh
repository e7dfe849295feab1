# shellcheck shell=bash
# Installs what the other scripts need. They source this file and call `need`.
# It keeps to bash 3.2, which macOS has; macOS itself is untested.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# internal/local looks in the same folder. Root's is outside its home, which
# the user that Postgres runs as cannot enter.
if [ -n "${RANKLOOP_TOOLS:-}" ]; then
  tools=$RANKLOOP_TOOLS
elif [ "$(id -u)" = 0 ]; then
  tools=/opt/rankloop/tools
else
  tools=${XDG_DATA_HOME:-$HOME/.local/share}/rankloop/tools
fi
# These are installed only where the machine's own are missing or too old.
for name in python node go golangci-lint shellcheck compose chromium qemu; do PATH=$tools/$name/bin:$PATH; done
PATH=$PATH:/usr/local/go/bin:$tools/cc/bin
export PATH CGO_ENABLED=1
go_version=$(sed -n 's/^go \([0-9]*\.[0-9]*\).*/\1/p' "$root/go.mod")
golangci_version=2.12.2

have() { command -v "$1" >/dev/null; }

# Programs that internal/local looks for are named to `need` only when missing.
installed() {
  case $1 in
    go) have go && go -C "$root" list -m >/dev/null 2>&1 ;;
    cc) have "${CC:-cc}" || have gcc || have clang ;;
    chromium) have chromium || have chromium-browser || have google-chrome || [ -d '/Applications/Google Chrome.app' ] ;;
    golangci-lint) # conda-forge's build calls its version "devel"
      compgen -G "$tools/golangci-lint/conda-meta/golangci-lint-$golangci_version-*" >/dev/null ||
        golangci-lint version 2>/dev/null | grep -qF " $golangci_version "
      ;;
    shellcheck) have shellcheck ;;
    python) python3 -c 'import ensurepip, tomllib' 2>/dev/null ;;
    node) have npm && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' ;;
    compose) have docker-compose || docker compose version >/dev/null 2>&1 ;;
    qemu) have qemu-aarch64 ;;
    torch) "$tools/torch/bin/python" -c 'import torch' 2>/dev/null ;;
    *) false ;;
  esac
}

describe() {
  case $1 in
    go) echo "Go $go_version or newer" ;;
    cc) echo 'a C compiler (gcc or clang)' ;;
    postgres) echo 'PostgreSQL 15 or newer' ;;
    postgres@*) echo "PostgreSQL ${1#*@}, which made the data folder" ;;
    redis) echo 'Redis 7 or newer' ;;
    onnxruntime) echo 'ONNX Runtime 1.24 or newer' ;;
    chromium) echo 'Chromium' ;;
    golangci-lint) echo "golangci-lint $golangci_version" ;;
    shellcheck) echo 'ShellCheck' ;;
    python) echo 'Python 3.11 or newer, with venv' ;;
    node) echo 'Node.js 20 or newer, with npm' ;;
    compose) echo 'Docker Compose' ;;
    qemu) echo "QEMU's user-mode emulator" ;;
    torch) echo 'PyTorch for the CPU' ;;
  esac
}

# from_conda FOLDER SPEC...
from_conda() {
  local conda prefix=$tools/$1
  shift
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return
  rm -rf "$prefix"
  "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" || { rm -rf "$prefix" && false; }
}

from_brew() { have brew && brew install "$@"; }

from_apt() {
  local sudo=
  have apt-get || return
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

# unpack_apt FOLDER PACKAGE PROGRAM... unpacks a package and what it lacks,
# and wraps each program (a pattern within the package) into FOLDER/bin. Unlike
# an install, this needs no root and starts no system-wide server.
unpack_apt() {
  local prefix=$tools/$1 package=$2 deb pattern program libraries
  shift 2
  have apt-get || return
  rm -rf "$prefix"
  mkdir -p "$prefix/bin" "$prefix/apt/lists/partial" "$prefix/apt/archives/partial"
  local apt=(apt-get -o Debug::NoLocking=1 -o "Dir::State::Lists=$prefix/apt/lists" -o "Dir::Cache=$prefix/apt")
  "${apt[@]}" update && "${apt[@]}" install --yes --download-only --reinstall --no-install-recommends "$package" || return
  for deb in "$prefix"/apt/archives/*.deb; do dpkg --extract "$deb" "$prefix/files" || return; done
  rm -rf "$prefix/apt"
  libraries=$(printf '%s:' "$prefix"/files/{usr/,}lib/*-linux-gnu{,/pulseaudio})
  for pattern in "$@"; do
    for program in "$prefix"/files/$pattern; do
      [ -x "$program" ] || return
      printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@"\n' "${libraries%:}" "$program" >"$prefix/bin/${program##*/}"
      chmod +x "$prefix/bin/${program##*/}"
    done
  done
}

# Microsoft's PyPI and npm packages each hold the library.
onnxruntime_from_pip() {
  python3 -m pip install --no-deps --only-binary :all: --target "$1" 'onnxruntime>=1.24' && keep_onnxruntime "$1/onnxruntime/capi"
}

onnxruntime_from_npm() {
  have npm && (cd "$1" && npm pack onnxruntime-node@1.24 && tar -xzf onnxruntime-node-*.tgz) &&
    keep_onnxruntime "$1"/package/bin/*/"$(node -p 'process.platform + "/" + process.arch')"
}

keep_onnxruntime() { mkdir -p "$tools/onnxruntime/lib" && mv "$1"/libonnxruntime.* "$tools/onnxruntime/lib"; }

install_onnxruntime() {
  local scratch status=0
  from_conda onnxruntime 'onnxruntime-cpp=1.24.*=*cpu' && return
  from_brew onnxruntime && return
  scratch=$(mktemp -d "$tools/download.XXXXXX")
  onnxruntime_from_pip "$scratch" || onnxruntime_from_npm "$scratch" ||
    { from_apt python3-pip && onnxruntime_from_pip "$scratch"; } || status=1
  rm -rf "$scratch"
  return $status
}

install_postgres() {
  local major=${1:-17}
  from_conda "postgres-$major" "postgresql=$major" || from_brew "postgresql@$major" ||
    unpack_apt "postgres${1:+-$1}" "postgresql${1:+-$1}" 'usr/lib/postgresql/*/bin/'{postgres,initdb,pg_dump,pg_restore}
}

install() {
  case $1 in
    # From 1.21 on, an older Go fetches the version that go.mod names.
    go) from_conda go "go-nocgo>=$go_version" || from_brew go || { from_apt golang-go ca-certificates && installed go; } ;;
    cc) from_conda cc gcc || from_apt gcc libc6-dev ;;
    postgres) install_postgres ;;
    postgres@*) install_postgres "${1#*@}" ;;
    redis) from_conda redis 'redis-server>=7' || from_brew redis || unpack_apt redis redis-server usr/bin/redis-server ;;
    onnxruntime) install_onnxruntime ;;
    chromium) from_brew --cask google-chrome || from_apt chromium || unpack_apt chromium chromium usr/lib/chromium/chromium ;;
    golangci-lint)
      from_conda golangci-lint "golangci-lint=$golangci_version" ||
        GOBIN=$tools/golangci-lint/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
      ;;
    shellcheck) from_conda shellcheck shellcheck || from_brew shellcheck || unpack_apt shellcheck shellcheck usr/bin/shellcheck ;;
    python) from_conda python python=3.12 || from_brew python || from_apt python3-venv ;;
    node) from_conda node 'nodejs>=20' || from_brew node || { from_apt nodejs npm && installed node; } ;;
    compose) from_conda compose docker-compose || from_brew docker-compose || from_apt docker-compose ;;
    qemu) unpack_apt qemu qemu-user usr/bin/qemu-aarch64 ;;
    torch) from_conda torch pip pytorch-cpu=2.14 ;;
  esac
}

# python_linters brings the environment in $linters up to date: ruff, mypy and a pip.
linters=$tools/python-linters/bin
python_linters() {
  [ -x "$linters/pip" ] || python3 -m venv "${linters%/bin}" || return
  "$linters/pip" install --quiet --requirement "$root/.ci/requirements.txt"
}

# need NAME... installs those that are missing. If some cannot be, it names them
# all in one message, and fails.
need() {
  local name failed=
  for name in "$@"; do
    installed "$name" && continue
    echo "Installing $(describe "$name")..." >&2
    # Postgres may run as another user, who must be able to read its files.
    if ! (umask 022 && mkdir -p "$tools" && install "$name" >>"$tools/install.log" 2>&1); then
      failed="$failed
  - $(describe "$name")"
    fi
  done
  hash -r
  # A Go from conda-forge would ask for its own compiler by a long name.
  for name in gcc clang cc; do
    if [ -z "${CC:-}" ] && have $name; then export CC=$name; fi
  done
  [ -z "$failed" ] && return
  cat >&2 <<MESSAGE
These could not be installed (see $tools/install.log):$failed
Install them yourself, or install micromamba, conda or Homebrew, and run this again.
MESSAGE
  return 1
}
