PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
CLAUDE_VERSION ?= 2.1.358
LINT_VERSION = v2.15.0

BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X perclst/lib/cli.version=$(VERSION)'
CLAUDE_BIN = .tools/claude-$(CLAUDE_VERSION)/node_modules/.bin
LINT = .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
WITH_TOOLS = PATH="$(CURDIR)/bin:$(CURDIR)/$(CLAUDE_BIN):$$PATH"

.PHONY: build install test lint demo bench

build:
	$(BUILD) -o bin/ ./cmd/...

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/perclst* "$(DESTDIR)$(PREFIX)/bin"

# The tests spend much of their time waiting, so more run at once than there are cores.
test: $(CLAUDE_BIN)/claude
	CLAUDE_VERSION=$(CLAUDE_VERSION) RAPID_SEED=1 go test -count=1 -parallel 6 ./...

lint: $(LINT)
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet ./...
	GOOS=darwin go vet ./...
	$(LINT) run ./...

demo: build $(CLAUDE_BIN)/claude
	$(WITH_TOOLS) go run ./test/cmd/scripted-model test/demo/scenes.json sh test/demo/demo.sh

# A peer that cannot be installed is reported as missing. ONLY=NAME runs one group.
bench: build $(CLAUDE_BIN)/claude
	-test -d .tools/peers || npm install --prefix .tools/peers --no-audit --no-fund --loglevel=error ccusage@20.0.24 @anthropic-ai/claude-agent-sdk
	-test -d .tools/conda || micromamba create -q -y -p "$(CURDIR)/.tools/conda" -c conda-forge jaq jq
	-chmod +x .tools/peers/node_modules/@ccusage/*/bin/ccusage
	PATH="$$(echo "$(CURDIR)"/.tools/peers/node_modules/@ccusage/*/bin):$(CURDIR)/.tools/conda/bin:$$PATH"; $(WITH_TOOLS) go run ./test/bench $(ONLY)

.tools/claude-%/node_modules/.bin/claude:
	npm install --prefix .tools/claude-$* --no-audit --no-fund --loglevel=error @anthropic-ai/claude-code@$*

$(LINT):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
