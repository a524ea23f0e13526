#!/usr/bin/env bash
# Installs steplamp outside the checkout, as a stranger would, and runs the demo and doctor from each copy.
# Usage: try-install.sh [tarball | no-scripts | pnpm | git]...    `git` installs the last commit.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd -P)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

PATH=${PATH#*/node-gyp-bin:}
export STEPLAMP_CLAUDE=$checkout/node_modules/.bin/claude
# With these, any attempt to compile fails.
export CC=false CXX=false

cd "$scratch"
npm pack --silent "$checkout" >/dev/null
tarball=$(echo "$scratch"/steplamp-*.tgz)
[ $# -gt 0 ] || set -- tarball no-scripts pnpm git

for way in "$@"; do
  echo "== $way"
  prefix=$scratch/$way
  mkdir -p "$prefix/home" "$prefix/bin"
  case $way in
    tarball) npm install --global --prefix "$prefix" "$tarball" ;;
    no-scripts) npm install --global --prefix "$prefix" --ignore-scripts "$tarball" ;;
    git) npm install --global --prefix "$prefix" "git+file://$checkout" ;;
    pnpm)
      PNPM_HOME=$prefix/bin PATH=$prefix/bin:$PATH \
        "$checkout/node_modules/.bin/pnpm" add --global --store-dir "$prefix/store" "$tarball"
      ;;
    *) echo "There is no way called $way." >&2 && exit 1 ;;
  esac
  for command in 'demo --headless' doctor; do
    # shellcheck disable=SC2086
    env -i PATH="$PATH" HOME="$prefix/home" STEPLAMP_CLAUDE="$STEPLAMP_CLAUDE" "$prefix/bin/steplamp" $command
  done
done
