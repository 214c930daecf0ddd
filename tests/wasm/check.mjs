// Bakes the sample walk in WebAssembly. The Khronos validator must pass the result, and three.js must play it as it
// does the NATIVE bake of the same example.
//
//     node tests/wasm/check.mjs MODULE NATIVE
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const [modulePath, native] = process.argv.slice(2);
const module = new WebAssembly.Module(fs.readFileSync(modulePath));
// The zip crate links in wasm-bindgen's own imports. A bake must call none of them, and need no other.
const imports = {};
for (const { module: from, name } of WebAssembly.Module.imports(module)) {
  assert.match(from, /^__wbindgen_/);
  imports[from] = { ...imports[from], [name]: () => assert.fail(`${name} was called`) };
}
const { memory, buffer, bake } = new WebAssembly.Instance(module, imports).exports;

function run(clips, character) {
  const inputs = Buffer.concat([clips, character]);
  const inputsAt = buffer(inputs.length);
  new Uint8Array(memory.buffer, inputsAt).set(inputs);
  const length = bake(clips.length);
  const resultAt = buffer(length);
  return Buffer.from(memory.buffer.slice(resultAt, resultAt + length));
}

const [clips, character] = ['moves.motn', 'characters/lanky.glb'].map((name) => fs.readFileSync(`samples/${name}`));
assert.match(run(clips, character.subarray(0, 1000)).toString(), /^hero: /);
const [baked, played] = [`${native}.wasm.glb`, `${native}.json`];
fs.writeFileSync(baked, run(clips, character));

const outside = (script, ...words) => execFileSync(process.execPath, [`tests/outside/${script}`, ...words]).toString();
assert.deepEqual(JSON.parse(outside('validate.mjs', baked)), [[]]);
outside('play.mjs', played, 'walk', baked, native);
const [ours, theirs] = JSON.parse(fs.readFileSync(played)).map((nodes) => Object.values(nodes).flat());
assert.ok(ours.length > 0 && ours.length === theirs.length);
const gap = Math.max(...ours.map((place, index) => Math.hypot(...place.map((value, axis) => value - theirs[index][axis]))));
console.log(`WebAssembly is within ${(gap * 1000).toFixed(4)} mm of the native bake.`);
assert.ok(gap < 1e-4);
