#!/bin/sh
# Installs each named peer as FOLDER/NAME. One in Python gets its own bin/python, and needs micromamba.
set -eu

folder=${1:?usage: install.sh FOLDER NAME...}
shift
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)
base=$folder/python
here=$(cd "$(dirname "$0")" && pwd)

# Usage: install_peer NAME REQUIREMENT
install_peer() {
    peer=$folder/$1
    # Written last, so that an interrupted installation or another version is done again.
    if [ "$(cat "$peer/installed" 2>/dev/null)" = "$2" ]; then
        return
    fi
    # conda-forge's Python can load SQLite extensions, which CUGA's policy store needs.
    if [ ! -x "$base/bin/uv" ]; then
        micromamba create --quiet --yes --prefix "$base" --override-channels --channel conda-forge python=3.12 uv
    fi
    "$base/bin/uv" venv --quiet --clear --python "$base/bin/python" "$peer"
    echo "$2" | "$base/bin/uv" pip compile --quiet --no-annotate --no-header --python "$peer/bin/python" - >"$peer/resolved.txt"
    # CUGA depends on torch, which brings gigabytes of CUDA. These workloads import neither, so CUDA is left out.
    grep -Ev '^(nvidia-|cuda-|triton==)' "$peer/resolved.txt" |
        "$base/bin/uv" pip install --quiet --no-deps --python "$peer/bin/python" --requirements -
    echo "$2" >"$peer/installed"
}

# Usage: compile_peer NAME DRIVER
# With no runs to do, a driver sends nothing, and Python byte-compiles what it imports: a small part of what is installed.
compile_peer() (
    peer=$folder/$1
    if [ -e "$peer/compiled" ]; then
        return
    fi
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    if ! env -i HOME="$work" PATH="$PATH" REQUEST=none OPENAI_BASE_URL=http://127.0.0.1:0/v1 \
        "$peer/bin/python" "$here/$2" 0 1 >log 2>&1; then
        cat log >&2
        exit 1
    fi
    touch "$peer/compiled"
)

for name in "$@"; do
    case $name in
    cuga)
        install_peer cuga 'cuga==0.4.3'
        compile_peer cuga with_cuga.py
        ;;
    pydantic-ai)
        install_peer pydantic-ai 'pydantic-ai-slim[openai]==2.82.0'
        compile_peer pydantic-ai with_pydantic_ai.py
        ;;
    rig) cargo build --quiet --locked --release --manifest-path "$here/with_rig/Cargo.toml" --target-dir "$folder/rig" ;;
    fastembed) install_peer fastembed 'fastembed==0.10.0' ;;
    smolagents) install_peer smolagents 'smolagents[openai]==1.26.0' ;;
    *)
        echo "there is no peer called $name" >&2
        exit 2
        ;;
    esac
done
