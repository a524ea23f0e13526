#!/bin/sh
# npm's `prepare` step: builds dist/, in a checkout or in npm's temporary clone of a git URL.
set -eu
here=$(pwd -P)
case $here in */_cacache/tmp/git-clone*) is_temporary=true ;; *) is_temporary=false ;; esac

# The npm that runs this passes its own options down.
npm_here() { npm "$@" --global=false --location=project --dry-run=false --prefix . --include=dev >&2; }

# Neither a global install nor `npm pack` installs the dev dependencies.
if [ ! -d node_modules ] && $is_temporary; then
  # The platform binaries are nearly all of the download, and the build needs only esbuild's.
  version=$(node -p 'require("./package-lock.json").packages["node_modules/esbuild"].version')
  platform=$(node -p 'process.platform + "-" + process.arch')
  npm_here install --no-save --omit=optional --ignore-scripts "@esbuild/$platform@$version"
elif [ ! -d node_modules ]; then
  npm_here ci
fi
node_modules/.bin/tsx scripts/build.ts

# A global install swaps the folder that it is about to fill for a link to the clone, which it then deletes. So the
# folder is put back. What was in it is lost, which is why package.json bundles its one dependency: all of it arrives
# afterwards.
target="${npm_config_global_prefix:-}/lib/node_modules/steplamp"
if $is_temporary && [ -L "$target" ] && [ "$(cd "$target" && pwd -P)" = "$here" ]; then
  rm "$target"
  mkdir "$target"
fi
