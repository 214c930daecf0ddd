// Answers the page's calls, one at a time.

import { IkbakeError } from 'ikbake';

import { messageOf } from '../text.ts';
import { Calls } from './calls.ts';

export interface Request {
  name: keyof Calls;
  args: unknown[];
}

export type Reply =
  | { kind: 'progress'; done: number; total: number }
  | { kind: 'result'; value: unknown }
  | { kind: 'refused'; message: string }
  /** The module has trapped, as it does when memory runs out, and cannot be called again. */
  | { kind: 'crashed'; message: string };

const reply = (message: Reply): void => postMessage(message);
const calls = new Calls((done, total) => reply({ kind: 'progress', done, total }));

onmessage = async ({ data: { name, args } }: MessageEvent<Request>) => {
  try {
    reply({ kind: 'result', value: await (calls[name] as (...args: unknown[]) => unknown)(...args) });
  } catch (error) {
    reply({ kind: error instanceof IkbakeError ? 'refused' : 'crashed', message: messageOf(error) });
  }
};
