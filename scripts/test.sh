#!/usr/bin/env bash
# Runs the tests in an environment of their own, .venv. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scripts/make-environment.sh .venv
.venv/bin/python -m pip install --quiet --editable '.[dev]'
.venv/bin/openclc devices >/dev/null || .venv/bin/python -m pip install --quiet --editable '.[cpu]'
# The tests start Python hundreds of times.
unset PYTHONDONTWRITEBYTECODE
exec .venv/bin/python -m pytest --numprocesses auto "$@"
