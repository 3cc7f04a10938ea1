#!/usr/bin/env bash
# Makes a virtual environment with pip in the given folder, unless a working one is there.
# shellcheck source=install.sh
. "$(dirname "${BASH_SOURCE[0]}")/../install.sh"
make_environment "$1"
