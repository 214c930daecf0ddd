import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

import { assertValid, read } from './support.js';

const module = read('web/wasm/ikbake_bg.wasm');
const text = (name) => new TextDecoder().decode(read(name));

const { length: size } = gzipSync(module);

test('the module is under 2 MB gzipped', { todo: `it is ${size} bytes` }, () => assert.ok(size < 2e6));

test('the module is not much over the 3 MB that its README says', () => assert.ok(size < 3.5e6));

test('the module imports nothing but its own script', () => {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(module));
  assert.deepEqual([...new Set(imports.map((it) => it.module))], ['./ikbake_bg.js']);
});

test('the packed package runs the examples of its README outside the checkout', async (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'ikbake-'));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const run = (program, ...words) => execFileSync(program, words, { cwd: folder, encoding: 'utf8' }).trim();
  const packed = run('npm', 'pack', '--silent', fileURLToPath(new URL('..', import.meta.url)));
  const three = `three@${JSON.parse(text('web/package.json')).devDependencies.three}`;
  run('npm', 'install', '--silent', '--no-audit', '--no-fund', '--prefix', '.', `./${packed}`, three);
  fs.writeFileSync(path.join(folder, 'moves.motn'), read('samples/moves.motn'));
  fs.writeFileSync(path.join(folder, 'hero.glb'), read('samples/characters/lanky.glb'));

  const examples = [...text('web/README.md').matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);
  fs.writeFileSync(path.join(folder, 'example.mjs'), examples.join('\n'));
  const promised = [...examples.join('').matchAll(/console\.log\(.*\/\/ (.*)/g)].map(([, line]) => line);
  assert.ok(promised.length > 0);
  assert.deepEqual(run(process.execPath, 'example.mjs').split('\n'), promised);
  await assertValid(new Uint8Array(fs.readFileSync(path.join(folder, 'hero-moves.glb'))));
});
