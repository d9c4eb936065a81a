#!/bin/sh
# Install what pip cannot: uv, PortAudio, a compiler and WordNet; with --tests, also the virtual room.
set -eu

if [ "$(uname)" = Darwin ]; then
    version=$(sw_vers -productVersion)
    if [ "${version%%.*}" -lt 14 ]; then  # MLX has no wheels for older ones
        echo "fastvoice needs macOS 14 (Sonoma) or later, and this is macOS $version." >&2
        exit 1
    fi
    command -v brew >/dev/null || { echo "Install Homebrew (https://brew.sh), then run this again." >&2; exit 1; }
    brew list portaudio >/dev/null 2>&1 || brew install portaudio
    brew list wordnet >/dev/null 2>&1 || brew install wordnet || echo "Without WordNet, the model defines words." >&2
    command -v uv >/dev/null || brew install uv
elif command -v apt-get >/dev/null; then
    wanted="build-essential cmake portaudio19-dev libasound2-plugins python3-dev python3-venv wordnet-base"
    [ "${1:-}" != --tests ] || wanted="$wanted pulseaudio pulseaudio-utils systemd netcat-openbsd"
    missing=
    for package in $wanted; do
        dpkg -s "$package" 2>/dev/null | grep -q '^Status: .* installed' || missing="$missing $package"
    done
    if [ -n "$missing" ]; then
        sudo=sudo
        [ "$(id -u)" != 0 ] || sudo=
        $sudo apt-get update -qq
        # shellcheck disable=SC2086
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
    fi
else
    echo "Not a Debian system: assuming that a C++ compiler, CMake and PortAudio's headers are installed." >&2
fi

if ! command -v uv >/dev/null; then
    python3 -m venv "$HOME/.local/share/uv-bootstrap"
    "$HOME/.local/share/uv-bootstrap/bin/pip" install --quiet uv
    mkdir -p "$HOME/.local/bin"
    ln -sf "$HOME/.local/share/uv-bootstrap/bin/uv" "$HOME/.local/bin/uv"
fi
