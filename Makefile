VERSION ?= $(shell git describe --tags --match 'v[0-9]*.[0-9]*.[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
COMMIT ?= $(shell git rev-parse HEAD 2>/dev/null)
DIST ?= dist
# Flags for the image's entrypoint.
ARGS =
# Gardener's image, as a reference or an archive, for the shadow tag.
BASE =
# Where you push the image and the charts.
REGISTRY = registry.example.org
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
DIST_PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64 windows/amd64
FUZZTIME ?= 30s

STAMP = -X k8s.io/component-base/version.gitVersion=$(VERSION) -X k8s.io/component-base/version.gitCommit=$(COMMIT)
# The builder is compiled as its products are, so that they share the build cache.
RELEASE = CGO_ENABLED=0 go run -trimpath ./hack/release --version '$(VERSION)' --ldflags '$(STAMP)' --out '$(DIST)'
# The control plane is installed once, before packages could race for it.
# Go's test cache cannot see the sources of a binary that a test builds, hence -count=1. Vetting is left to lint.
TEST = KUBEBUILDER_ASSETS="$$(bash test/control-plane.sh)" && export KUBEBUILDER_ASSETS && go test -count=1 -vet=off
packages_with = $(sort $(dir $(shell grep -rlE --include='*_test.go' '$(1)' .)))

.PHONY: build test test-tools test-race lint bench soak fuzz image extension dist help

build: ## Both commands, into bin/
	go build -ldflags '$(STAMP)' -o bin/ ./cmd/...

test: ## The test suite; installs a control plane and helm into the user's cache
	$(TEST) -timeout 40m ./...

test-tools: ## The tests that need Chromium or promtool
	$(TEST) -tags tools -timeout 20m $(call packages_with,^//go:build tools)

test-race: ## The concurrent parts, under the race detector
	go test -count=1 -vet=off -race -timeout 20m ./pkg/graph ./internal/state ./internal/explorer
	$(TEST) -race -timeout 20m ./internal/endpoints/judge ./internal/hardening ./internal/fair ./internal/server/shadow \
	  ./internal/source/cluster
	$(TEST) -race -timeout 30m -run Churn ./test/faults

lint: ## golangci-lint and go vet, on all code
	golangci-lint run ./...
	go vet -tags tools,soak ./...

bench: ## Every benchmark
	$(TEST) -timeout 60m -run '^$$' -bench . -benchmem $(call packages_with,^func Benchmark)

soak: ## The long run under churn and faults
	$(TEST) -tags soak -timeout 20m -v -run Soak ./test/faults

fuzz: ## Every fuzz target in turn, for FUZZTIME each
	set -e; for package in $(call packages_with,^func Fuzz); do \
	  for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' $$package*_test.go); do \
	    go test -vet=off -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
	  done; \
	done

image: ## The image archive and its SBOM, into DIST; ARGS go into the entrypoint, and BASE adds the shadow tag
	$(RELEASE) --platforms '$(IMAGE_PLATFORMS)' --base '$(BASE)' image -- $(ARGS)

extension: ## The guard's two charts and the Extension that finds them in REGISTRY, into DIST
	$(RELEASE) --platforms '$(IMAGE_PLATFORMS)' --registry '$(REGISTRY)' extension

dist: ## Both commands, their checksums and their SBOM, into DIST, for DIST_PLATFORMS
	$(RELEASE) --platforms '$(DIST_PLATFORMS)' dist

help: ## This list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-11s %s\n", $$1, $$2 }' Makefile
