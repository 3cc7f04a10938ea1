#!/usr/bin/env bash
# Runs the README's first command as on a fresh machine: no driver, no C compiler, an empty home.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/bin" "$scratch/vendors" "$scratch/home"
for tool in bash env dirname mkdir ln uname cat; do ln -s "$(command -v $tool)" "$scratch/bin/"; done
ln -s "$(python3 -c 'import sys; print(sys.executable)')" "$scratch/bin/python3"
pip_cache=$(python3 -m pip cache dir 2>/dev/null || echo "$scratch/pip")

fresh() {
    env -u XDG_CACHE_HOME -u OPENCLC_DEVICE HOME="$scratch/home" PATH="$scratch/bin" \
        PIP_CACHE_DIR="$pip_cache" OCL_ICD_VENDORS="$scratch/vendors" "$@"
}
openclc="$scratch/home/.openclc/bin/openclc"

fresh ./install.sh --prefix "$scratch/a space" | grep "path with a space"
fresh ./install.sh --no-cpu | grep "pocl"
fresh ./install.sh | grep "800 MB"
fresh "$openclc" run examples/vec_add.cl | grep "Passed"
fresh "$openclc" run examples/sort.clpp | grep "Passed"
fresh "$openclc" run examples/saxpy.pycl | grep "Passed"
fresh "$openclc" examples/vec_add.cl -o "$scratch/vadd"
env -i OCL_ICD_VENDORS="$scratch/vendors" "$scratch/vadd" | grep "Passed"
[ "$(ls -A "$scratch/home" | tr '\n' ' ')" = ".cache .openclc " ]
echo "install.sh works on a fresh machine"
