#!/usr/bin/env bash
# Installs openclc into a folder of its own. It needs no root and edits no shell profile.
set -euo pipefail

usage() {
    cat <<'TEXT'
usage: install.sh [--prefix DIR] [--no-cpu] [--vulkan]

  --prefix DIR  install there, and not in ~/.openclc
  --no-cpu      do not install a CPU driver, even if no device works
  --vulkan      add what the Vulkan and Metal targets need
TEXT
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

project=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
prefix=$HOME/.openclc
may_install_driver=yes
extras=
while [ $# -gt 0 ]; do
    case $1 in
    --prefix) [ $# -gt 1 ] || fail "--prefix needs a folder"; prefix=$2; shift ;;
    --prefix=*) prefix=${1#--prefix=} ;;
    --no-cpu) may_install_driver=no ;;
    --vulkan) extras='[vulkan]' ;;
    -h | --help) usage; exit 0 ;;
    *) usage >&2; exit 2 ;;
    esac
    shift
done
[ -n "$prefix" ] || fail "--prefix needs a folder"

mkdir -p "$prefix/bin"
prefix=$(cd "$prefix" && pwd)
environment=$prefix/openclc-env
python=$environment/bin/python
openclc=$prefix/bin/openclc

"$project/scripts/make-environment.sh" "$environment"
echo "Installing openclc into $prefix"
"$python" -m pip install --quiet "$project$extras"
# pip keeps an installed copy whose version is the same, though its code may not be.
"$python" -m pip install --quiet --force-reinstall --no-deps "$project"
ln -sf "$environment/bin/openclc" "$openclc"

if [ "$(uname -s)" = Linux ] && "$python" -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null; then
    echo "NVIDIA's driver is here, so the [cuda] extra follows, under NVIDIA's licences."
    "$python" -m pip install --quiet "${project}[cuda]" || echo "The [cuda] extra did not install." >&2
fi

pocl_command() {
    if command -v apt-get >/dev/null; then echo "sudo apt-get install pocl-opencl-icd"
    elif command -v dnf >/dev/null; then echo "sudo dnf install pocl"
    elif command -v pacman >/dev/null; then echo "sudo pacman -S pocl"
    elif command -v zypper >/dev/null; then echo "sudo zypper install pocl"
    elif command -v brew >/dev/null; then echo "brew install pocl"
    else echo "conda install -c conda-forge pocl-cpu"
    fi
}

if ! "$openclc" devices >/dev/null 2>&1 && [ $may_install_driver = yes ] &&
    [ "$(uname -sm)" = "Linux x86_64" ]; then
    if [[ $(cd "$prefix" && pwd -P) == *[[:space:]]* ]]; then
        echo "No device works, and Intel's CPU driver cannot start from a path with a space."
        echo "To get it, run install.sh again with a --prefix that has none."
    else
        echo "No device works, so the [cpu] extra follows: Intel's OpenCL runtime for x86-64 CPUs."
        echo "It takes about 800 MB, and is under Intel's End User License Agreement for Developer Tools."
        "$python" -m pip install --quiet "${project}[cpu]" || echo "The [cpu] extra did not install." >&2
    fi
fi

# The first build also builds the C library, and tries the host compiler.
"$openclc" "$project/examples/vec_add.cl" -o /dev/null

if ! "$openclc" devices; then
    echo "openclc can compile, but nothing here can run a kernel. This brings a CPU driver:"
    echo "    $(pocl_command)"
fi
echo "Installed $openclc. For Python, use $python."
