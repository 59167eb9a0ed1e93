#!/usr/bin/env bash
# Prints a folder that holds etcd, kube-apiserver and kubectl, and installs them first if need be.
set -euo pipefail

kubernetes=1.34.3
cache="${XDG_CACHE_HOME:-$HOME/.cache}/garden-admission"

if [[ -n "${KUBEBUILDER_ASSETS:-}" ]]; then
  echo "$KUBEBUILDER_ASSETS"
elif command -v micromamba >/dev/null; then
  prefix="$cache/control-plane-$kubernetes"
  if [[ ! -e "$prefix/installed" ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd >&2
    touch "$prefix/installed"
  fi
  echo "$prefix/bin"
else
  go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use "${kubernetes%.*}.x" --bin-dir "$cache/envtest" --print path
fi
