#!/usr/bin/env bash
# Installs openclc into a folder of its own. It needs no root and edits no shell profile.
# It may be piped into bash, so it uses no other file; and macOS has bash 3.2 and BSD's tools.
set -euo pipefail

usage() {
    cat <<'TEXT'
usage: install.sh [--prefix DIR] [--no-cpu] [--vulkan] [SOURCE]
       install.sh [--prefix DIR] --uninstall

  SOURCE        a git URL, a wheel or a checkout; by default, the checkout with this script
  --prefix DIR  install there, and not in ~/.openclc
  --no-cpu      do not install a CPU driver, even if no device works
  --vulkan      add what the Vulkan and Metal targets need
  --uninstall   remove what was installed
TEXT
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

# Makes a virtual environment with pip in the given folder, unless a working one is there.
make_environment() {
    local folder=$1 python
    "$folder/bin/python" -m pip --version >/dev/null 2>&1 && return

    # 3.14 comes first, since the [vulkan] extra has no build for 3.15.
    for python in "${PYTHON:-python3.14}" python3 python3.15 ""; do
        [ -n "$python" ] || fail "openclc needs Python 3.14 or later; set PYTHON to one"
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null && break
    done

    "$python" -m venv --clear "$folder" >/dev/null 2>&1 && return

    # Debian and Ubuntu leave ensurepip out of Python, but a pip outside can fill the environment.
    "$python" -m venv --clear --without-pip "$folder"
    "$python" -m pip --python "$folder/bin/python" install --quiet pip ||
        fail "$python has neither ensurepip nor pip; on Debian or Ubuntu: sudo apt-get install python3-venv"
}

absolute() {
    case $1 in
    /*) echo "$1" ;;
    *) echo "$PWD/$1" ;;
    esac
}

# The source as pip spells it.
requirement_for() {
    case $1 in
    git+* | *://*.whl) echo "$1" ;;
    *://*) echo "git+$1" ;;
    *)
        if [[ -f $1/pyproject.toml || (-f $1 && $1 == *.whl) ]]; then absolute "$1"
        elif [[ $1 == *@*:* ]]; then echo "git+ssh://${1%%:*}/${1#*:}"
        else fail "'$1' is no git URL, wheel or checkout"
        fi ;;
    esac
}

pocl_command() {
    if command -v apt-get >/dev/null; then echo "sudo apt-get install pocl-opencl-icd"
    elif command -v dnf >/dev/null; then echo "sudo dnf install pocl"
    elif command -v pacman >/dev/null; then echo "sudo pacman -S pocl"
    elif command -v zypper >/dev/null; then echo "sudo zypper install pocl"
    elif command -v brew >/dev/null; then echo "brew install pocl"
    else echo "conda install -c conda-forge pocl-cpu"
    fi
}

has_own_environment() { [ -f "$environment/pyvenv.cfg" ]; }
has_own_link() { [[ $(readlink "$openclc") == */openclc-env/bin/openclc ]]; }

# Notes the folders that it makes, deepest first, so that uninstalling leaves those that were there.
make_prefix() {
    local folder=$prefix/bin missing=()
    # For a long path or one with a space, pip's commands are shell scripts that it does not quote.
    if [[ $prefix == *[\$\`\"\\]* && ($prefix == *" "* || ${#python} -gt 120) ]]; then
        fail "pip cannot make commands in '$prefix'; use a --prefix with no \$, \`, \" or \\"
    elif [ -e "$environment" ] && ! has_own_environment; then
        fail "$environment is in the way, and is no Python environment"
    elif [[ -e $openclc || -L $openclc ]] && ! has_own_link; then
        fail "$openclc is in the way, and is not from install.sh"
    fi
    while [ ! -e "$folder" ]; do
        missing+=("$folder")
        folder=$(dirname "$folder")
    done
    make_environment "$environment"
    mkdir -p "$prefix/bin"
    [ ${#missing[@]} = 0 ] || printf '%s\0' "${missing[@]}" >>"$made_folders"
}

# pip would read a bracket in the folder's name as the start of the extras.
install_wheel() {
    local extras=$1
    shift
    (cd "$scratch" && "$python" -m pip install --quiet "$@" "./${wheel##*/}$extras")
}

add_drivers() {
    if [ "$(uname -s)" = Linux ] && "$python" -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null; then
        echo "NVIDIA's driver is here, so the [cuda] extra follows, under NVIDIA's licences."
        install_wheel '[cuda]' || echo "The [cuda] extra did not install." >&2
    fi
    if [ "$may_install_driver" = no ] || [ "$(uname -sm)" != "Linux x86_64" ] ||
        "$openclc" devices >/dev/null 2>&1; then
        return
    elif [[ $(cd "$prefix" && pwd -P) == *[[:space:]]* ]]; then
        echo "No device works, and Intel's CPU driver cannot start from a path with a space."
        echo "To get it, run install.sh again with a --prefix that has none."
    else
        echo "No device works, so the [cpu] extra follows: Intel's OpenCL runtime for x86-64 CPUs."
        echo "It takes about 800 MB, and is under Intel's End User License Agreement for Developer Tools."
        install_wheel '[cpu]' || echo "The [cpu] extra did not install." >&2
    fi
}

install() {
    local requirement
    requirement=$(requirement_for "$origin")
    make_prefix
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/openclc.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT

    echo "Installing openclc into $prefix"
    "$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$requirement" ||
        fail "cannot get openclc from '$origin'"
    wheel=$(echo "$scratch"/openclc_py-*.whl)
    [[ -f $wheel && $wheel != *+runtime-* ]] || fail "'$origin' is not openclc's compiler"
    # pip keeps an installed copy whose version is the same, though its code may not be.
    install_wheel '' --force-reinstall --no-deps
    install_wheel ''
    [ "$with_vulkan" = no ] || install_wheel '[vulkan]' ||
        fail "the [vulkan] extra did not install; it needs Python 3.14, and this is $("$python" -V)"
    ln -sf "$environment/bin/openclc" "$openclc"
    add_drivers

    # The first build also builds the C library, and tries the host compiler.
    echo 'kernel void k(void) {} int main(void) { return k<<<1>>>(); }' >"$scratch/first.cl"
    "$openclc" "$scratch/first.cl" -o "$scratch/first"

    if ! "$openclc" devices; then
        echo "openclc can compile, but nothing here can run a kernel. This brings a CPU driver:"
        echo "    $(pocl_command)"
    fi
    echo "Installed $openclc. For Python, use $python."
}

uninstall() {
    local folder made=()
    has_own_environment || fail "openclc is not installed in $prefix"
    if [ -f "$made_folders" ]; then
        while IFS= read -r -d '' folder; do made+=("$folder"); done <"$made_folders"
    fi
    if has_own_link; then rm "$openclc"; fi
    rm -rf "$environment"
    # One that has the user's own files stays.
    [ ${#made[@]} = 0 ] || rmdir "${made[@]}" 2>/dev/null || true
    echo "Removed openclc from $prefix. Its cache, by default ~/.cache/openclc, can be deleted too."
}

main() {
    prefix=$HOME/.openclc may_install_driver=yes with_vulkan=no origin=''
    local action=install
    while [ $# -gt 0 ]; do
        case $1 in
        --prefix) [ $# -gt 1 ] || fail "--prefix needs a folder"; prefix=$2; shift ;;
        --prefix=*) prefix=${1#--prefix=} ;;
        --no-cpu) may_install_driver=no ;;
        --vulkan) with_vulkan=yes ;;
        --uninstall) action=uninstall ;;
        -h | --help) usage; exit 0 ;;
        -*) usage >&2; exit 2 ;;
        *) [ -z "$origin" ] || fail "give one source, not '$origin' and '$1'"; origin=$1 ;;
        esac
        shift
    done
    [ -n "$prefix" ] || fail "--prefix needs a folder"
    if [[ $action == install && -z $origin ]]; then
        [[ -f $script && -d $(dirname "$script")/openclc_py ]] ||
            fail "outside a checkout, give a git URL or a wheel: bash -s -- SOURCE"
        origin=$(dirname "$script")
    fi

    prefix=$(absolute "${prefix%/}/")
    prefix=${prefix%/}
    environment=$prefix/openclc-env
    made_folders=$environment/made-folders
    python=$environment/bin/python
    openclc=$prefix/bin/openclc
    "$action"
}

script=${BASH_SOURCE[0]:-}
# Nothing runs until all of a piped script has come. scripts/make-environment.sh only sources it.
if [[ -z $script || $script == "$0" ]]; then main "$@" </dev/null; fi
