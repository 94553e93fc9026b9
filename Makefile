PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# Property tests draw from this seed: try others with "make test SEED=2".
SEED ?= 1
FUZZ_RUNS ?= 5000

# test-compat installs these in PEERS, unless SPARK_HOME, FLINK_HOME and HADOOP_HOME name them.
SPARK_VERSION := 4.1.2
FLINK_VERSION := 1.20.1
HADOOP_VERSION := 3.4.2
API_CLIENT_VERSION := 1.0.3
PEERS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/heddle
SPARK_HOME ?= $(PEERS)/spark-$(SPARK_VERSION)/pyspark
FLINK_HOME ?= $(PEERS)/flink-$(FLINK_VERSION)/pyflink
HADOOP_HOME ?= $(PEERS)/hadoop-$(HADOOP_VERSION)
API_CLIENT := $(PEERS)/yarn-api-client-$(API_CLIENT_VERSION)
JAVA_HOME ?= $(patsubst %/bin/java,%,$(realpath $(shell command -v java)))

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NFPM := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
PROGRAMS := heddle heddle-rm heddle-nodemanager rmadmin

ifndef VERSION
VERSION := $(shell packaging/version)
endif
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

STAMP := -X github.com/heddle-rm/heddle/api.stamp=$(VERSION)
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '$(STAMP)'

# The race detector needs a C compiler; nothing else does.
RACE := $(if $(shell command -v "$$(go env CC)"),CGO_ENABLED=1 go test -race,CGO_ENABLED=0 go test)

# MapReduce's master listens on every address, so where that is allowed the tests get a network that has only loopback.
OFFLINE = $(shell unshare --net ip link set lo up 2>/dev/null && echo '-exec "$(CURDIR)/e2e/testdata/offline"')

.PHONY: build dist test test-compat test-install fuzz soak bench-peers lint demo install generate generate-docs clean help

build: ## Build the four programs into bin/
	$(BUILD) -o bin/heddle ./cmd/heddle
	$(BUILD) -o bin/heddle-rm ./cmd/rm
	$(BUILD) -o bin/heddle-nodemanager ./cmd/nodemanager
	$(BUILD) -o bin/rmadmin ./cmd/rmadmin

# For a subset: make dist TARGETS=linux/amd64.
dist: ## Build tarballs, .deb and .rpm packages and checksums into dist/ (on Linux)
	VERSION='$(VERSION)' STAMP='$(STAMP)' NFPM='$(NFPM)' packaging/dist $(TARGETS)

# Simulated clusters run on one goroutine, so most of them go without the race detector, which makes them several times slower.
test: ## Run the tests that need no Java, with the race detector if there is a C compiler
	go test ./sim -count=1 -run SurvivesFaults -seeds 300 -seed $(SEED)
	RAPID_SEED=$(SEED) RAPID_NOFAILFILE=1 $(RACE) -count=1 -parallel=8 ./...

test-compat: | $(SPARK_HOME) $(FLINK_HOME) $(HADOOP_HOME) $(API_CLIENT) ## Run real Spark, Flink, MapReduce, HDFS and YARN's clients (needs JDK 17, pip and Maven)
	HEDDLE_TEST_SPARK="$(SPARK_HOME)" HEDDLE_TEST_FLINK="$(FLINK_HOME)" HEDDLE_TEST_HADOOP="$(HADOOP_HOME)" HEDDLE_TEST_YARN_API_CLIENT="$(API_CLIENT)" \
		SPARK_LOCAL_IP=127.0.0.1 JAVA_HOME="$(JAVA_HOME)" go test $(OFFLINE) ./e2e -count=1 -timeout 25m -run '^TestReal$(ONLY)'

test-install: ## Install from the tarball, the .deb, a clone of the last commit and go install, and run a job from each
	$(MAKE) dist TARGETS=linux/$$(go env GOARCH) VERSION='$(VERSION)'
	HEDDLE_TEST_DIST='$(VERSION)' go test ./e2e -count=1 -timeout 15m -run '^TestInstall'

# Each appears whole or not at all.
pip-install = rm -rf "$(1).part" && python3 -m pip install --quiet --target "$(1).part" $(2) && mv -T "$(1).part" "$(1)"

$(PEERS)/spark-%/pyspark:
	$(call pip-install,$(@D),--no-deps pyspark==$*)

$(PEERS)/flink-%/pyflink:
	$(call pip-install,$(@D),--no-deps apache-flink-libraries==$*)

$(PEERS)/yarn-api-client-%:
	$(call pip-install,$@,yarn-api-client==$*)

$(PEERS)/hadoop-%:
	mvn --quiet --batch-mode --file e2e/testdata/hadoop/pom.xml -Dhadoop.version=$* dependency:copy-dependencies -DoutputDirectory="$@.part/share/hadoop/common/lib"
	mv -T "$@.part" "$@"

fuzz: ## Fuzz each parser from its seeds, for FUZZ_RUNS inputs
	@set -e; for file in $$(git ls-files '*fuzz_test.go'); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z]*\).*/\1/p' $$file); do \
			echo $$target; go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_RUNS)x; \
		done; \
	done

soak: ## Simulate 10,000 seeds of faults, kill real daemons 100 times, and strike 150 leaders
	go test ./sim -count=1 -timeout 0 -run SurvivesFaults -seeds 10000 -seed $(SEED)
	go test ./e2e -count=1 -run RandomKills -kill-rounds 100 -kill-seed $(SEED)
	go test ./e2e -count=1 -v -timeout 20m -parallel 1 -run '^TestFailover|SimulatedExport' -failover-rounds 50 -workload 2m

# For a subset: make bench-peers ARGS="-peer yarn -policy fair -size S,M".
bench-peers: build | $(PEERS)/resourcemanager-$(HADOOP_VERSION) ## Measure YARN's schedulers and Slurm beside Heddle (needs JDK 17 and Maven; root for Slurm)
	go run ./sim/peers -jars "$(PEERS)/resourcemanager-$(HADOOP_VERSION)" $(ARGS)

$(PEERS)/resourcemanager-%:
	mvn --quiet --batch-mode --file sim/peers/pom.xml -Dhadoop.version=$* dependency:copy-dependencies -DoutputDirectory="$@.part"
	mv -T "$@.part" "$@"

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

generate-docs: ## Regenerate docs/commands.md, the tables of docs/settings.md and the schemas of docs/openapi.yaml
	go run ./packaging/manual -reference docs/commands.md
	go test ./conf -count=1 -run '^TestTheManualOfSettingsIsCurrent$$' -update
	go test ./rm/rest -count=1 -update

generate: generate-docs ## Regenerate those, and the protocol code (needs protoc)
	GOBIN="$(CURDIR)/bin/tools" go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
	GOBIN="$(CURDIR)/bin/tools" go install github.com/planetscale/vtprotobuf/cmd/protoc-gen-go-vtproto@v0.6.0
	PATH="$(CURDIR)/bin/tools:$$PATH" protoc --go-vtproto_out=paths=source_relative,features=marshal+unmarshal+size+clone:. \
		api/nodepb/node.proto rm/store/storepb/store.proto
	PATH="$(CURDIR)/bin/tools:$$PATH" protoc --go_out=paths=source_relative:. $$(find . -name '*.proto' | sed 's|^\./||')

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "%-14s %s\n", $$1, $$2 }' Makefile
