export PATH := $(CURDIR)/.venv/bin:$(PATH)
PYTHON_VERSION := $(shell cat .python-version)
UV := $(or $(shell command -v uv),.uv/bin/uv)
# Wheels only, so that nothing is compiled. DVC's parser runtime is pure Python, and is published as source alone.
WHEELS_ONLY := --only-binary :all: --no-binary antlr4-python3-runtime
UV_INSTALL := $(UV) pip install --quiet --python .venv --no-deps
READY := .venv/ready
# An environment of another Python, or one whose interpreter is gone, is replaced.
ifneq ($(shell .venv/bin/python -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null),$(PYTHON_VERSION))
.PHONY: .venv/pyvenv.cfg
endif
test test-slow: export OMP_NUM_THREADS := 1

.PHONY: repro notebooks test test-slow lint reference bench studies recordings pins lock install

repro: $(READY)
	.venv/bin/dvc repro

notebooks: .venv/ready-notebooks
	.venv/bin/python -m replication.project.working_copies
	.venv/bin/jupyter lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks

test: $(READY)
	.venv/bin/python -m pytest -n auto -m "not slow"

test-slow: .venv/ready-extras
	.venv/bin/python -m pytest -n auto --dist loadgroup -m slow

lint: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

reference: $(READY)
	.venv/bin/python docs/build_reference.py out/reference

bench: .venv/ready-extras
	.venv/bin/python -m benchmarks

studies: $(READY)
	cd studies && ../.venv/bin/dvc repro --force

recordings: $(READY)
	.venv/bin/python -m replication.project recordings

pins: $(READY)
	.venv/bin/python -m replication.project pins

install: $(READY)

.uv/bin/uv:
	python3 -m venv .uv && .uv/bin/python -m pip install --quiet --only-binary :all: uv \
	  || { echo "error: uv could not be installed with python3. Install it: https://docs.astral.sh/uv/" >&2; exit 1; }

.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --quiet --clear --no-project --python $(PYTHON_VERSION) .venv \
	  || { echo "error: Python $(PYTHON_VERSION) was not found and could not be downloaded." \
	       "Install it, so that python$(PYTHON_VERSION) is on PATH, and run make again." >&2; exit 1; }

# Bytecode is compiled here, because PYTHONDONTWRITEBYTECODE would make every stage compile it again.
$(READY): .venv/pyvenv.cfg requirements.lock | $(UV)
	$(UV_INSTALL) $(WHEELS_ONLY) --compile-bytecode -r requirements.lock
	$(UV_INSTALL) --no-build-isolation --editable .
	.venv/bin/python -m compileall -qq replication
	touch $@

# `extras` has the peer libraries and the browsers' drivers, and `notebooks` has JupyterLab.
.venv/ready-%: $(READY) requirements-%.lock
	$(UV_INSTALL) $(WHEELS_ONLY) -r requirements-$*.lock
	touch $@

# The override removes pyproject.toml's guard against newer Pythons, which a universal resolution cannot satisfy.
UV_COMPILE := echo minorminer | $(UV) pip compile pyproject.toml --override - --quiet --upgrade --universal \
  --python-version $(PYTHON_VERSION) --no-annotate --no-header
EXCLUDE_BASE := grep -vxFf requirements.lock
lock: | $(UV)
	$(UV_COMPILE) --extra dev --extra cluster -o requirements.lock
	$(UV_COMPILE) --extra bench --extra browser -c requirements.lock | $(EXCLUDE_BASE) > requirements-extras.lock
	$(UV_COMPILE) --extra notebooks -c requirements.lock | $(EXCLUDE_BASE) > requirements-notebooks.lock
