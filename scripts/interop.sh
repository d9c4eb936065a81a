#!/bin/sh
# Install the real programs that `make interop` tests against, into .interop.
set -eu

command -v micromamba >/dev/null || { echo "Install micromamba, then run this again." >&2; exit 1; }
case "$(uname)" in Darwin) build='*' ;; *) build='cpu*' ;; esac
micromamba create --quiet --yes --prefix "$PWD/.interop/servers" --channel conda-forge \
    "llama.cpp=*=$build" "ollama=*=$build" python=3.14

uv venv --quiet --clear --python .interop/servers/bin/python .interop/home-assistant
uv pip install --quiet --python .interop/home-assistant/bin/python --requirements tests/interop/home-assistant.txt

uv venv --quiet --clear --python .venv/bin/python .interop/pipecat
uv pip install --quiet --python .interop/pipecat/bin/python 'pipecat-ai[openai]==1.15.0'
