#!/usr/bin/env bash
# Fails if `make generate` changes a file. It compares the tree with itself, so uncommitted work does not count.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

checksums() {
  find . \( -name .git -o -name bin \) -prune -o -type f -exec cksum {} + | sort -k3
}

before=$(checksums)
make --no-print-directory generate
if ! diff <(echo "$before") <(checksums); then
  echo "Generated files were out of date. They have been rewritten; commit them." >&2
  exit 1
fi
