#!/usr/bin/env bash
# Times ikbake beside three.js, as whole processes. Needs Node.js, hyperfine and the package from `web/build`.
#
#     IKBAKE_TEST_DATA=FOLDER benches/three/compare.sh
set -euo pipefail
corpus=$(cd "$IKBAKE_TEST_DATA/corpus" && pwd)
here=$(cd "$(dirname "$0")" && pwd)
ikbake=${IKBAKE:-$here/../../target/release/ikbake}
npm install --prefix "$here" --no-package-lock --no-audit --no-fund --silent

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$corpus"/motn/motion.bin "$corpus"/characters/{m2m-male,ue5-cylinderman,xbot}.glb .
mkdir takes
for take in {1..100}; do cp "$corpus/mocap/cmu-walk.bvh" "takes/$take.bvh"; done
"$ikbake" bake motion.bin -o own

compare() {
    hyperfine --shell none --min-runs 2 --max-runs 10 --style basic "'$ikbake' $1" "node '$here'/$2"
}
compare 'bake motion.bin --onto m2m-male.glb -o a.glb' 'bank.mjs own/motion_AKI.glb m2m-male.glb b.glb'
hyperfine --shell none --min-runs 2 --max-runs 10 --style basic "node '$here'/package.mjs motion.bin m2m-male.glb a.glb" \
    "node '$here'/bank.mjs own/motion_AKI.glb m2m-male.glb b.glb"
compare 'bake takes --onto ue5-cylinderman.glb -o a.glb' 'takes.mjs takes ue5-cylinderman.glb b.glb'
compare 'preview motion.bin --clip A_WALK_L_02 --onto xbot.glb --frames 12 -o a.png' 'load.mjs xbot.glb'
