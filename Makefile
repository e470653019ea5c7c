PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
CLAUDE_VERSION ?= 2.1.358
OLDEST_CLAUDE = 2.1.114
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
FUZZ_TIME ?= 30s

BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X perclst/lib/cli.version=$(VERSION)'
CLAUDE_BIN = .tools/claude-$(CLAUDE_VERSION)/node_modules/.bin
# The tests spend much of their time waiting, so more run at once than there are cores.
TEST = CLAUDE_VERSION=$(CLAUDE_VERSION) RAPID_SEED=1 go test -count=1 -parallel 6 -timeout 30m
WITH_TOOLS = PATH="$(CURDIR)/bin:$(CURDIR)/$(CLAUDE_BIN):$$PATH"
ON_FOLDING_DISK = -exec "'$(CURDIR)/.tools/casefold'"
LINT = .tools/golangci-lint-v2.15.0
ACTIONLINT = .tools/actionlint-v1.7.12

# A Mac's own TMPDIR is so long that a socket in a test's folder would pass the limit of 104 bytes.
ifeq ($(shell uname),Darwin)
export TMPDIR = /tmp
endif

.PHONY: build install uninstall dist demo test test-core test-compat test-casefold test-race test-fleet test-install fuzz lint bench

build:
	$(BUILD) -o bin/ ./cmd/...

install uninstall: build
	sh packaging/install.sh $@ "$(DESTDIR)$(PREFIX)"

dist: build
	rm -rf dist
	for platform in $(PLATFORMS); do GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/build/$$platform/ ./cmd/... || exit; done
	sh packaging/dist.sh $(VERSION)

demo: build $(CLAUDE_BIN)/claude
	@$(WITH_TOOLS) go run ./test/cmd/scripted-model test/demo/scenes.json sh test/demo/demo.sh

test: $(CLAUDE_BIN)/claude
	$(TEST) ./...

test-core: $(CLAUDE_BIN)/claude
	$(TEST) -run '^TestCore' ./test/e2e

test-compat:
	$(MAKE) test-core CLAUDE_VERSION=$(OLDEST_CLAUDE)

# Needs Linux with /dev/fuse, and root or fusermount. Each package's tests get a disk of their own.
test-casefold: $(CLAUDE_BIN)/claude
	go build -o .tools/ ./test/cmd/casefold
	$(TEST) $(ON_FOLDING_DISK) ./lib/disk ./lib/content ./lib/snapshot
	$(TEST) $(ON_FOLDING_DISK) ./lib/workspace -model.runs 25
	$(TEST) $(ON_FOLDING_DISK) -run '^TestCore|Spelling|Rewind|Restore|Snapshot|Worktree|Merge' ./test/e2e

test-race:
	$(TEST) -race ./lib/...

# Needs GNU parallel, rsync, ssh and sshd.
test-fleet: $(CLAUDE_BIN)/claude
	$(TEST) -tags system -run '^TestFleet' ./test/e2e

# Needs dpkg-deb, man, zsh and fish. It clones what is committed.
test-install: dist $(CLAUDE_BIN)/claude
	$(TEST) -tags system -run '^TestInstall' ./test/e2e

fuzz:
	for package in $$(grep -rl '^func Fuzz' lib | xargs -n 1 dirname); do go test -run '^$$' -fuzz . -fuzztime $(FUZZ_TIME) ./$$package || exit; done

lint: $(LINT)/golangci-lint $(ACTIONLINT)/actionlint
	@unformatted=$$(gofmt -l cmd lib share test examples); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags system ./...
	GOOS=darwin go vet ./...
	$(LINT)/golangci-lint run --build-tags system ./...
	$(ACTIONLINT)/actionlint .github/workflows/*.yml examples/fleet/github-actions.yml

# A peer that cannot be installed is reported as missing. ONLY=NAME runs one group.
# ccusage is timed by its native binary, without the Node.js launcher.
# Ours are timed as installed: a file fresh from the linker is slower to map than a copy.
bench: build $(CLAUDE_BIN)/claude
	-@test -d .tools/peers || npm install --prefix .tools/peers --no-audit --no-fund --loglevel=error ccusage@20.0.24 @anthropic-ai/claude-agent-sdk
	-@test -d .tools/conda || micromamba create -q -y -p "$(CURDIR)/.tools/conda" -c conda-forge jaq jq
	-@chmod +x .tools/peers/node_modules/@ccusage/*/bin/ccusage
	@rm -rf .tools/bench && sh packaging/install.sh install "$(CURDIR)/.tools/bench" 2>/dev/null
	@PATH="$(CURDIR)/.tools/bench/bin:$(CURDIR)/$(CLAUDE_BIN):$$(echo "$(CURDIR)"/.tools/peers/node_modules/@ccusage/*/bin):$(CURDIR)/.tools/conda/bin:$$PATH" \
		go run ./test/bench $(ONLY)

.tools/claude-%/node_modules/.bin/claude:
	npm install --prefix .tools/claude-$* --no-audit --no-fund --loglevel=error @anthropic-ai/claude-code@$*

.tools/golangci-lint-%/golangci-lint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

.tools/actionlint-%/actionlint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@$*
