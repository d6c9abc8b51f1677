# `make help` lists the targets; docs/install.md explains them.
# Paths here stay relative, or within the shell's quotes, so that a folder's name may hold spaces.

PREFIX ?= /usr/local
GPU ?= $(wildcard /dev/nvidia[0-9]* /usr/lib/wsl/lib/libcuda.so.1)
COMMIT ?= $(shell test -e .git && git describe --always --dirty --abbrev=12 --exclude='*')
export PREFIX DESTDIR GPU
export CGO_ENABLED = 1

SETUP := native/setup
OWN_BACKEND := docs/examples/own-backend
STAMP = -X scenariorunner/engine/cli.commit=$(COMMIT)
WITH_UCX := RUNNER_UCX=$$($(SETUP)/prefix.sh ucx) && export RUNNER_UCX &&

.PHONY: all runner cuda ucx nixl nvrtc connectors run test kernels auditors generate bench install dist clean distclean help
.NOTPARALLEL:

# The two builds must come from the same source, so a runner-cuda that exists is kept up to date.
all: runner ucx $(if $(GPU)$(wildcard bin/runner-cuda),cuda) ## Build bin/runner, and bin/runner-cuda if there is a GPU; get UCX if it is missing

runner:
	go build -ldflags '$(STAMP)' -o bin/runner ./cmd/runner

cuda: runner ## Build bin/runner-cuda, with or without a GPU
	$(SETUP)/with-cuda.sh cuda go build -tags cuda -ldflags '$(STAMP)' -o bin/runner-cuda ./cmd/runner

ucx:
	@$(WITH_UCX) echo "UCX: $$RUNNER_UCX"

nixl: runner ## Get NIXL's wheel, for the nixl.* ops
	@wheel=$$($(SETUP)/prefix.sh nixl) && echo "NIXL: $$wheel"

nvrtc: runner ## Get NVRTC, for cuda.load of source
	@prefix=$$($(SETUP)/prefix.sh nvrtc) && echo "NVRTC: $$prefix"

connectors: runner ## Get a Python with vLLM and SGLang, for the connector.* ops, and print its path
	@prefix=$$($(SETUP)/prefix.sh connectors) && echo "$$prefix/bin/python"

run: all ## Run the built-in suite; ARGS holds further arguments
	bin/runner run $(ARGS)

test: ## Run the Go tests; ARGS holds further flags
	$(WITH_UCX) go test $(ARGS) ./... && go -C $(OWN_BACKEND) test $(ARGS) ./...

kernels: ## Compile the CUDA kernels to the committed PTX
	prefix=$$($(SETUP)/prefix.sh nvcc) && NVCC="$$prefix/bin/nvcc" native/cuda/kernels/build.sh

auditors: ## Compile the committed libraries that give a program its install, and report Python's crashes
	native/redirect/auditor/build.sh
	native/stack/watch/guest/build.sh

generate: ## Refresh the schemas and the op reference
	go generate ./...
	go -C $(OWN_BACKEND) mod tidy

bench: all ## Measure, and print the table of docs/performance.md
	$(WITH_UCX) go run ./cmd/runner/internal/bench -runner bin/runner $(ARGS)

install: all ## Install under PREFIX (default /usr/local)
	$(SETUP)/install.sh

dist: ## Build a tarball that runs with no Go, toolkit or network
	COMMIT='$(COMMIT)' STAMP='$(STAMP)' $(SETUP)/dist.sh

clean: ## Remove what was built, and keep what was downloaded
	rm -rf bin dist

distclean: clean ## Remove the downloads too
	rm -rf .deps

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' Makefile
