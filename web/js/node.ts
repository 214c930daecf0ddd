// The entry point under Node.js, whose `fetch` does not read files.

import { readFileSync } from 'node:fs';

import { initSync } from '../wasm/ikbake.js';

initSync({ module: readFileSync(new URL('../wasm/ikbake_bg.wasm', import.meta.url)) });

export * from './index.js';
