#!/usr/bin/env bash
# Makes a virtual environment with pip in the given folder, unless a working one is there.
set -euo pipefail
environment=$1

"$environment/bin/python" -m pip --version >/dev/null 2>&1 && exit 0

for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 ""; do
    [ -n "$python" ] || { echo "openclc needs Python 3.11 or later; set PYTHON to one" >&2; exit 1; }
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done

"$python" -m venv --clear "$environment" >/dev/null 2>&1 && exit 0

# Debian and Ubuntu leave ensurepip out of Python, but a pip outside can fill the environment.
"$python" -m venv --clear --without-pip "$environment"
"$python" -m pip --python "$environment/bin/python" install --quiet pip || {
    echo "$python has neither ensurepip nor pip; on Debian or Ubuntu: sudo apt-get install python3-venv" >&2
    exit 1
}
