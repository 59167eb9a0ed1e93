#!/usr/bin/env bash
# Prints the path of helm or golangci-lint, and installs it into the user's cache first if need be.
set -euo pipefail

cache="${XDG_CACHE_HOME:-$HOME/.cache}/garden-admission"

# from_conda PACKAGE VERSION PROGRAM
from_conda() {
  local prefix="$cache/$1-$2"
  if [[ ! -e "$prefix/installed" ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1=$2" >&2
    touch "$prefix/installed"
  fi
  echo "$prefix/bin/$3"
}

case "${1:-}" in
helm)
  version=4.2.0
  if [[ -n "${HELM:-}" ]]; then
    echo "$HELM"
  elif command -v micromamba >/dev/null; then
    from_conda kubernetes-helm "$version" helm
  elif ! command -v helm; then
    GOBIN="$cache/helm-$version" go install "helm.sh/helm/v4/cmd/helm@v$version"
    echo "$cache/helm-$version/helm"
  fi
  ;;
golangci-lint)
  from_conda golangci-lint 2.12.2 golangci-lint
  ;;
*)
  echo "usage: $0 helm|golangci-lint" >&2
  exit 2
  ;;
esac
