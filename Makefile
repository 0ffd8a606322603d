SANDBOX_TOOLS := etcd kube-apiserver kube-scheduler kube-controller-manager kubectl helm
BUILD_TAGS := conformance,chaos

# What `make chaos` runs. MUTANTS=no leaves out the broken builds that prove the checker.
SEEDS ?= 50
FIRST_SEED ?= 1
JOBS ?= 3
MUTANTS ?= yes

# What `make race` and `make deflake` run. RUN is a pattern of test names.
PACKAGES ?= ./...
RUN ?= .
COUNT ?= 5

# What `make image` and `make release` build, and where to. The image is for the Linux platforms.
VERSION ?= $(shell sed -n 's/^appVersion: //p' charts/weft/Chart.yaml)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64
DIST ?= dist
RELEASE = go run -C hack/release . -root "$(CURDIR)" -dist "$(abspath $(DIST))" -version "$(VERSION)" -platforms "$(PLATFORMS)"

# Without these, an AWS SDK that a test starts would look for the metadata service and for real AWS.
NO_AWS := AWS_EC2_METADATA_DISABLED=true AWS_ENDPOINT_URL=http://127.0.0.1:1 AWS_REGION=us-east-1 \
	AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox AWS_SESSION_TOKEN= AWS_PROFILE= \
	AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null

# The linter's cache holds paths. Shared between checkouts, it reports files of one that has been removed.
export GOLANGCI_LINT_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/golangci-lint/$(firstword $(shell pwd | cksum))

.PHONY: help build tools demo test race deflake chaos verify verify-compat verify-deploy generate bench conformance image push release

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/weft and bin/weft-sandbox
	go build -o bin/ ./cmd/...

tools: ## Put etcd, Kubernetes and Helm in bin/, for the sandbox
	@hack/tools.sh $(SANDBOX_TOOLS)

demo: build tools ## Watch a 4-node job get its nodes, lose one and recover, in the sandbox
	bin/weft-sandbox demo

# The end-to-end packages mostly wait, so more of them run at once than a small machine has cores.
test: build tools ## Run the unit and end-to-end tests
	$(NO_AWS) go test -p 4 -timeout 30m ./...
	go test -C hack/release ./...
	go test -C hack/compat ./...

# The detector makes everything several times slower, so fewer packages run at once.
race: build tools ## Run the tests of PACKAGES, and the controller that they start, under the race detector
	go build -race -o bin/weft-race ./cmd/weft
	$(NO_AWS) WEFT_BINARY="$(CURDIR)/bin/weft-race" go test -race -p 3 -timeout 60m -run '$(value RUN)' $(RACE_FLAGS) $(PACKAGES)

deflake: RACE_FLAGS = -shuffle on -count $(COUNT) -failfast -timeout 0
deflake: race ## Do as race does COUNT times, in shuffled order, and stop at the first failure

chaos: build tools ## Run SEEDS schedules of work and faults, JOBS at a time, and check the promises
	$(NO_AWS) go test -count 1 -v -timeout 0 $(if $(filter yes,$(MUTANTS)),-tags chaos) ./test/chaos \
		-seeds $(SEEDS) -first-seed $(FIRST_SEED) -jobs $(JOBS)

verify: ## Lint the code and the chart, and check generated files and released names
	@hack/tools.sh golangci-lint helm
	go mod tidy -diff
	hack/verify-generated.sh
	@$(MAKE) --no-print-directory verify-compat
	bin/helm lint --strict charts/weft --set clusterName=example
	go vet -tags $(BUILD_TAGS) ./...
	bin/golangci-lint run --build-tags $(BUILD_TAGS) ./...
	cd hack/release && go mod tidy -diff && go vet ./... && ../../bin/golangci-lint run ./...
	cd hack/compat && go mod tidy -diff && go vet ./... && ../../bin/golangci-lint run ./...

verify-compat: ## Check that no released name is gone or has changed type; run make generate first
	$(NO_AWS) go run -C hack/compat .

verify-deploy: ## Lint the Terraform module and the CloudFormation template, and apply both to moto
	@hack/tools.sh helm tofu terraform-provider-aws cfn-lint moto_server
	$(NO_AWS) hack/verify-deploy/run.sh

generate: ## Regenerate deep-copy methods, CRDs, the CloudFormation template's policy and docs/reference
	@hack/tools.sh controller-gen
	hack/generate.sh
	hack/generate-cloudformation.sh
	$(NO_AWS) go run ./hack/reference

bench: build tools ## Run the benchmarks
	$(NO_AWS) go test -run '^$$' -bench . -benchmem -p 1 -timeout 90m ./...

conformance: build tools ## Run the slower tests that carry the conformance build tag
	@hack/tools.sh jobset lws mpi-operator kuberay training-operator kueue trainer fi_pingpong
	$(NO_AWS) go test -tags conformance -timeout 60m \
		$$(grep -rl --include '*_test.go' '^//go:build.*conformance' . | sed 's|/[^/]*$$||' | sort -u)

image: ## Write the controller's OCI image to dist/
	@$(RELEASE) -image-only

push: ## Build the controller's image, and push it to REPOSITORY
	@$(RELEASE) -push "$(or $(REPOSITORY),$(error Name the repository, as in make push REPOSITORY=HOST/NAME))"

release: ## Write the image, the packaged chart, the CLI archives and their checksums to dist/
	@hack/tools.sh helm
	@$(RELEASE)
