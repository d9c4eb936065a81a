#!/bin/sh
# Install the project into .venv at the pinned versions, showing signs of life while llama.cpp compiles.
set -eu

if [ "$(uname)" = Darwin ]; then  # PyAudio builds against Homebrew's PortAudio
    export CFLAGS="-I$(brew --prefix)/include" LDFLAGS="-L$(brew --prefix)/lib"
elif command -v nvcc >/dev/null && nvidia-smi --list-gpus >/dev/null 2>&1; then
    echo "Building llama.cpp for this machine's NVIDIA GPU, which takes much longer."
    export CMAKE_ARGS="${CMAKE_ARGS:-} -DGGML_CUDA=ON"
fi
(
    seconds=0
    while sleep 1 && kill -0 $$ 2>/dev/null; do  # Ctrl-C does not reach a job in the background
        seconds=$((seconds + 1))
        [ $((seconds % 30)) != 0 ] || echo "Still installing after $seconds s; llama.cpp takes a few minutes to compile."
    done
) &
trap 'kill $! 2>/dev/null' EXIT
uv pip install --python .venv/bin/python --constraint constraints.txt --editable "$1"
