#!/bin/sh
# Runs the tests that need Graphviz, Mermaid, Chromium or tmux, and type-checks the timeline's script.
# Missing programs are installed with apt; Mermaid and TypeScript go to target/rendering with npm.
set -eu
cd "$(dirname "$0")/.."

missing=
for pair in dot:graphviz chromium:chromium tmux:tmux npm:npm; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
if [ -n "$missing" ]; then
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq
    # shellcheck disable=SC2086 # one argument for each package
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
fi

tools=$PWD/target/rendering
npm install --prefix "$tools" --no-audit --no-fund --ignore-scripts --loglevel error \
    mermaid@11.17.2 typescript@5.9.3

"$tools/node_modules/.bin/tsc" --noEmit --allowJs --strict --target es2022 --typeRoots none \
    workflow-runtime/templates/page.js

MERMAID_JS=$tools/node_modules/mermaid/dist/mermaid.min.js cargo test --test observe -- --ignored
