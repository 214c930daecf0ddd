import type { Note } from './types.js';

/** What a call throws when ikbake refuses it. Its `message` names the file, the clip and the cause. */
export class IkbakeError extends Error {
  override readonly name = 'IkbakeError';
  /** The same in parts. */
  readonly note: Note;

  constructor(note: Note) {
    super(describe(note));
    this.note = note;
  }
}

/** A failure or a warning on one line, as the command line prints it. */
export function describe({ file, clip, message }: Note): string {
  return [file, clip === null ? null : `clip ${clip}`, message].filter((part) => part !== null).join(': ');
}

/** Calls the module, which throws its notes as JSON. */
export function call<T>(work: () => T): T {
  try {
    return work();
  } catch (thrown) {
    throw typeof thrown === 'string' ? new IkbakeError(JSON.parse(thrown) as Note) : thrown;
  }
}
