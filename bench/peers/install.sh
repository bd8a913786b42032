#!/usr/bin/env bash
# Installs the agents that `npm run bench` measures Pawl against: bash bench/peers/install.sh [pi] [claude]
# They go in $PEERS_DIR, with the Node that they run on, since pi needs a newer one than Pawl does. Needs micromamba.
set -euo pipefail

folder=$(realpath -m "${PEERS_DIR:-$HOME/.cache/pawl-bench-peers}")
declare -A packages=([pi]=@earendil-works/pi-coding-agent@1.10.0 [claude]=@anthropic-ai/claude-code@2.1.358)

(($#)) || set -- "${!packages[@]}"
for peer in "$@"; do
  [[ ${packages[$peer]:-} ]] || { echo "No peer is called $peer. There are: ${!packages[*]}" >&2; exit 2; }
done

[[ -x $folder/node/bin/node ]] || micromamba create --yes --quiet --prefix "$folder/node" -c conda-forge nodejs=24.16.0

for peer in "$@"; do
  mkdir -p "$folder/$peer"
  PATH=$folder/node/bin:$PATH npm install --prefix "$folder/$peer" --save-exact --ignore-scripts --no-audit --no-fund \
    --loglevel=error "${packages[$peer]}"
  if [[ $peer == claude ]]; then
    # Its install script puts the binary in place and may start it, so it gets no network and none of the user's variables.
    home=$(mktemp -d)
    env -i -C "$folder/claude/node_modules/@anthropic-ai/claude-code" HOME="$home" PATH="$folder/node/bin:/usr/bin:/bin" \
      unshare --net --map-root-user node install.cjs
    rm -rf "$home"
  fi
done
echo "Installed in $folder: $*"
