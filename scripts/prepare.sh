#!/bin/sh
# npm's `prepare` step: builds dist/, in a checkout or in the temporary clone of a git URL.
set -eu

# A global install gives its clone no dev dependencies.
[ -d node_modules ] || npm ci --global=false --location=project --prefix . --include=dev --ignore-scripts
node_modules/.bin/tsx scripts/build.ts

# It also swaps the folder that it is about to fill for a link to that clone, which it then deletes. So the folder is
# put back. What was in it is lost, which is why package.json bundles its one dependency: all of it arrives afterwards.
clone=$(pwd -P)
target="${npm_config_global_prefix:-}/lib/node_modules/steplamp"
case $clone in */_cacache/tmp/git-clone*)
  if [ -L "$target" ] && [ "$(cd "$target" && pwd -P)" = "$clone" ]; then
    rm "$target"
    mkdir "$target"
  fi
esac
