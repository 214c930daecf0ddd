// The page's end of the worker: a queue of calls, each of which can be stopped.

import type { InputFile, Progress } from 'ikbake';

import type { Calls } from './calls.ts';
import type { Reply, Request } from './worker.ts';
// Inlined, so that a new one starts without a request.
import SolverWorker from './worker.ts?worker&inline';

/** Milliseconds that an unwanted call gets to end by itself. Most do, and the worker then keeps the files that it has opened. */
const GRACE = 300;

export interface Watch {
  /** Rejects the call at once, and frees the worker soon after. */
  signal?: AbortSignal;
  progress?: Progress;
}

export class Solver {
  /** The files that a new worker starts with. */
  readonly files = new Map<string, Uint8Array>();
  private worker: Worker | null = null;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly module: Promise<WebAssembly.Module>) {}

  call<Name extends keyof Calls>(
    name: Name,
    args: Parameters<Calls[Name]>,
    watch: Watch = {},
  ): Promise<ReturnType<Calls[Name]>> {
    const result = this.queue.then(async () => {
      watch.signal?.throwIfAborted();
      this.worker ??= await this.start();
      watch.signal?.throwIfAborted();
      return this.send(this.worker, { name, args }, watch) as Promise<ReturnType<Calls[Name]>>;
    });
    this.queue = result.catch(() => null);
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(watch.signal?.reason as Error);
      watch.signal?.addEventListener('abort', abort);
      result.then(resolve, reject).finally(() => watch.signal?.removeEventListener('abort', abort));
    });
  }

  /** Makes the worker's files those of `files` again, after a call that changed them was given up. */
  reset(): void {
    this.queue = this.queue.then(() => this.stop());
  }

  private stop(): void {
    this.worker?.terminate();
    this.worker = null;
  }

  private async start(): Promise<Worker> {
    const worker = new SolverWorker();
    const files: InputFile[] = [...this.files].map(([path, data]) => ({ path, data }));
    await this.send(worker, { name: 'start', args: [await this.module, files] }, {});
    return worker;
  }

  private send(worker: Worker, request: Request, { signal, progress }: Watch): Promise<unknown> {
    let timer: number | undefined;
    const ended = new AbortController();
    return new Promise((resolve, reject) => {
      const fail = (message: string): void => {
        worker.terminate();
        this.worker = null;
        reject(
          new Error(
            `the solver stopped (${message}); the job may need more memory than a browser gives, so try the command line`,
          ),
        );
      };
      const stopSoon = (): void => {
        timer = window.setTimeout(() => fail('cancelled'), GRACE);
      };
      signal?.addEventListener('abort', stopSoon, { signal: ended.signal });
      worker.onerror = (event) => fail(event.message);
      worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
        if (reply.kind === 'progress') progress?.(reply.done, reply.total);
        else if (reply.kind === 'result') resolve(reply.value);
        else if (reply.kind === 'refused') reject(new Error(reply.message));
        else fail(reply.message);
      };
      worker.postMessage(request);
    }).finally(() => {
      ended.abort();
      clearTimeout(timer);
    });
  }
}
