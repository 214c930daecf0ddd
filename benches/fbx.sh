#!/usr/bin/env bash
# Times converting each FBX file of the corpus to GLB, with one process for each file, beside FBX2glTF.
# Needs Node.js and hyperfine, on Linux or macOS.
#
#     IKBAKE_TEST_DATA=FOLDER benches/fbx.sh
set -euo pipefail
corpus=$(cd "$IKBAKE_TEST_DATA/corpus/fbx" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
ikbake=${IKBAKE:-$root/target/release/ikbake}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
npm install fbx2gltf@0.9.7 --prefix . --no-package-lock --no-audit --no-fund --silent
peer=$scratch/node_modules/fbx2gltf/bin/$(uname)/FBX2glTF
chmod +x "$peer"
# FBX2glTF unpacks embedded textures beside its input.
mkdir in
cp "$corpus"/*.fbx in

each() {
    echo "for file in in/*.fbx; do $1 || exit; done"
}
hyperfine --warmup 1 --runs 5 --style basic --prepare 'rm -rf out && mkdir out' \
    --command-name 'ikbake, a process for each file' "$(each "'$ikbake' bake \"\$file\" -o out/")" \
    --command-name 'ikbake, one process' "'$ikbake' bake in -o out/" \
    --command-name FBX2glTF "$(each "'$peer' --binary --anim-framerate bake30 -i \"\$file\" -o \"out/\${file#in/}\"")"
