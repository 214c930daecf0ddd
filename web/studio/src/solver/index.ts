import moduleUrl from 'ikbake/ikbake.wasm?url';

import { Solver } from './solver.ts';

/** The bytes of one of the page's own files. */
export async function fetchBytes(url: string): Promise<Uint8Array<ArrayBuffer>> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be fetched (status ${response.status})`);
  return new Uint8Array(await response.arrayBuffer());
}

// Not compiled as a stream, which needs a media type that some hosts do not send.
export const solver = new Solver(fetchBytes(moduleUrl).then((bytes) => WebAssembly.compile(bytes)));
