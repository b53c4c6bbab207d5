PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0

.PHONY: demo test faults lint browser node

demo: .venv/installed
	$(BIN)/gistbit demo

test: lint browser node
	$(BIN)/pytest

# Kills, a faulty proxy, a full disk and three nodes.
faults: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The report and the gateway's page are tested in Chromium:
# the one on PATH, else Debian's where we may install it, else Playwright's.
browser: .venv/installed-dev
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium && command -v chromium; } \
		|| $(BIN)/playwright install chromium

# The gateway is tested with curl and with OpenSearch's JavaScript client.
node:
	@command -v npm >/dev/null && command -v curl >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq npm curl; } \
		|| { echo "The tests need Node.js 18 or later, npm and curl." >&2; exit 1; }

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev]'
	touch $@
