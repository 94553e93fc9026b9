PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# Property tests draw from this seed: try others with "make test SEED=2".
SEED ?= 1
FUZZ_RUNS ?= 5000

SPARK_VERSION := 4.1.2
SPARK_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/heddle/spark-$(SPARK_VERSION)
SPARK_HOME ?= $(SPARK_CACHE)/pyspark
JAVA_HOME ?= $(patsubst %/bin/java,%,$(realpath $(shell command -v java)))

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PROGRAMS := heddle heddle-rm heddle-nodemanager rmadmin
BUILD := CGO_ENABLED=0 go build -trimpath

# The race detector needs a C compiler; nothing else does.
RACE := $(if $(shell command -v "$$(go env CC)"),CGO_ENABLED=1 go test -race,CGO_ENABLED=0 go test)

.PHONY: build test test-compat fuzz soak lint demo install generate clean help

build: ## Build the four programs into bin/
	$(BUILD) -o bin/heddle ./cmd/heddle
	$(BUILD) -o bin/heddle-rm ./cmd/rm
	$(BUILD) -o bin/heddle-nodemanager ./cmd/nodemanager
	$(BUILD) -o bin/rmadmin ./cmd/rmadmin

test: ## Run the tests that need no Spark, with the race detector if there is a C compiler
	RAPID_SEED=$(SEED) RAPID_NOFAILFILE=1 $(RACE) -count=1 -parallel=8 ./...

test-compat: $(SPARK_HOME)/bin/spark-submit ## Run real Spark and Hadoop's CLIs (needs JDK 17, and pip unless SPARK_HOME is set)
	HEDDLE_TEST_SPARK="$(SPARK_HOME)" SPARK_LOCAL_IP=127.0.0.1 JAVA_HOME="$(JAVA_HOME)" go test ./e2e -count=1 -timeout 25m -run Spark

$(SPARK_CACHE)/pyspark/bin/spark-submit:
	python3 -m pip install --quiet --no-deps --target "$(SPARK_CACHE)" pyspark==$(SPARK_VERSION)

fuzz: ## Fuzz each parser from its seeds, for FUZZ_RUNS inputs
	@set -e; for file in $$(git ls-files '*fuzz_test.go'); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			echo $$target; go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_RUNS)x; \
		done; \
	done

soak: ## Simulate 10,000 seeds of faults, and kill real daemons 100 times
	go test ./sim -count=1 -timeout 0 -run SurvivesFaults -seeds 10000 -seed $(SEED)
	go test ./e2e -count=1 -run RandomKills -kill-rounds 100 -kill-seed $(SEED)

lint: ## Run go vet and golangci-lint on all code, and check that the clients build elsewhere
	go vet ./...
	go run $(GOLANGCI_LINT) run ./...
	GOOS=darwin go build ./cmd/heddle ./cmd/rmadmin
	GOOS=windows go build ./cmd/heddle ./cmd/rmadmin

demo: build ## Watch two users share a local cluster
	@bin/heddle demo

install: build ## Copy the programs to PREFIX/bin (/usr/local for root, else ~/.local)
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(addprefix bin/,$(PROGRAMS)) "$(DESTDIR)$(PREFIX)/bin"

generate: ## Regenerate the protocol code (needs protoc)
	GOBIN="$(CURDIR)/bin/tools" go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
	GOBIN="$(CURDIR)/bin/tools" go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2
	PATH="$(CURDIR)/bin/tools:$$PATH" protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. \
		$$(find . -name '*.proto' | sed 's|^\./||')

clean: ## Remove bin/
	rm -rf bin

help: ## List these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
