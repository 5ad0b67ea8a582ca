VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
TOOLS := $(CURDIR)/.tools
export PATH := $(PATH):$(TOOLS)/temporal/bin:$(TOOLS)/opentofu/bin:$(TOOLS)/lint/bin:/usr/sbin
export CGO_ENABLED := 0

.PHONY: build demo test test-full crash-test fuzz lint bench bench-daemon bench-workers conformance dist clean

# The tags leave out gRPC's debug pages and a YAML library, which would only slow each start.
build:
	go build -trimpath -tags grpcnotrace,testify_yaml_fail -ldflags "-X main.version=$(VERSION)" -o bin/opera ./cmd/opera

demo: build
	tools/install run
	rm -rf bin/demo && mkdir bin/demo
	cd bin/demo && ../opera package ../../examples/hello --output hello.zip
	cd bin/demo && ../opera deploy hello.zip --input path="$$PWD/greeting.txt"
	cd bin/demo && ../opera outputs
	cd bin/demo && ../opera undeploy --force

# One package at a time: most of them start real servers, and wait badly on a crowded machine. Four tests at a time,
# since much of each is waiting. No cached results: Go does not see that tests build and run the binary.
test:
	tools/install run test
	go test -count 1 -p 1 -parallel 4 -timeout 30m ./...

# Every playbook of the parity suite, here and over SSH, on the oldest and the newest Ansible; a 2 GB artifact; Helm; and
# the built-in types on a machine with systemd, Docker and Podman, which needs sudo.
test-full:
	tools/install run test newest-ansible machine kubernetes
	OPERA_TEST_FULL=1 PATH="$(TOOLS)/kubernetes/bin:$$PATH" go test -count 1 -run OnACluster ./tests
	OPERA_TEST_MACHINE=/var/lib/machines/opera-test go test -timeout 30m -count 1 -run OnAMachine ./tests
	OPERA_TEST_FULL=1 go test -count 1 -run LargeArtifact ./tests
	OPERA_TEST_FULL=1 OPERA_TEST_ANSIBLES=$(TOOLS)/ansible/bin go test -timeout 2h -count 1 ./executor/...

crash-test:
	tools/install run test
	OPERA_TEST_KILLS=200 go test -timeout 2h -count 1 -run Killed -v ./tests

FUZZTIME ?= 1m
fuzz:
	git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x || exit; \
	done

lint:
	tools/install lint
	golangci-lint run ./...
	ruff check . && ruff format --check executor && mypy
	npm --prefix daemon/web run --silent lint
	shellcheck .ci/run playbooks/*.sh examples/balanced/balancer/*.sh tools/install packaging/dist parser/xmlconvert/opentosca.sh

# make bench [XOPERA=path/to/opera] [MITOGEN=folder/of/ansible_mitogen] [EXAMPLES=path/to/xopera/examples] [ROWS=regexp] [ROUNDS=3]
bench: build
	tools/install run test
	go test ./tools/bench -timeout 2h -run '^$$' -benchtime 1x -bench 'Opera/($(ROWS))' \
		-args -opera $(CURDIR)/bin/opera -xopera '$(XOPERA)' -mitogen '$(MITOGEN)' -examples '$(EXAMPLES)' -rounds $(or $(ROUNDS),3)

bench-daemon: build
	tools/install run
	go run ./tools/bench-daemon -opera bin/opera

bench-workers: build
	tools/install run test
	go run ./tools/bench-workers -opera bin/opera

# make conformance SUITE=folder/with/expected.tsv
conformance: build
	go run ./tools/conformance bin/opera $(SUITE)

dist:
	packaging/dist $(VERSION)

clean:
	rm -rf bin dist .tools
