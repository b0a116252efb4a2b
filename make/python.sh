#!/bin/sh
# usage: python.sh VENV PACKAGE...
# Prints the path of a Python that has the packages: $PYTHON (python3) if it does, else that of
# VENV, into which they are installed at the versions in make/constraints.txt. A package whose module
# has another name is given as PACKAGE:MODULE.
set -eu
venv=$1
shift

has_all='import importlib.util, sys
sys.exit(not all(importlib.util.find_spec(name.split(":")[-1]) for name in sys.argv[1:]))'
for python in "${PYTHON:-python3}" "$venv/bin/python"; do
    if "$python" -c "$has_all" "$@" 2>/dev/null; then
        echo "$python"
        exit
    fi
done
for name; do
    shift
    set -- "$@" "${name%:*}"
done
echo "Installing $* into $venv" >&2
"${PYTHON:-python3}" -m venv "$venv" >&2
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --retries 1 \
    --constraint "$(dirname "$0")/constraints.txt" "$@" >&2
echo "$venv/bin/python"
