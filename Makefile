VERSION ?= $(shell git describe --tags --match 'v[0-9]*.[0-9]*.[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
COMMIT ?= $(shell git rev-parse HEAD 2>/dev/null)
STAMP = -X k8s.io/component-base/version.gitVersion=$(VERSION) -X k8s.io/component-base/version.gitCommit=$(COMMIT)

.PHONY: build test

build: ## Both commands, into bin/
	go build -ldflags '$(STAMP)' -o bin/ ./cmd/...

test: ## Every test; installs a control plane first
	KUBEBUILDER_ASSETS="$$(test/control-plane.sh)" go test -timeout 40m ./...
