#!/bin/sh
# `npm start`: runs this checkout's steplamp as if it were installed, in the folder where npm was called.
set -eu
checkout=$PWD
cd "${INIT_CWD:-.}"

# npm's additions would reach Claude and the proofs: its variables, and our own tools ahead of the person's on PATH.
PATH=${PATH#*/node-gyp-bin:}
for name in $(env | sed -n 's/^\(npm_[a-z_]*\)=.*/\1/p'); do unset "$name"; done
unset INIT_CWD

command -v claude >/dev/null || export STEPLAMP_CLAUDE="${STEPLAMP_CLAUDE:-$checkout/node_modules/.bin/claude}"
exec node "$checkout/bin/steplamp.js" "$@"
