// The lines that let time pass in a pose script, so that a rope swings on after its figure has stopped.

/** A key on which nothing moves. */
const WAIT = 'l, r  # wait';

/** The script without the wait at its end, and how many keys that lasted. */
export function splitWait(lines: string[]): [before: string[], keys: number] {
  if (lines.at(-1) === WAIT) return [lines.slice(0, -1), 1];
  const repeats = lines.at(-2) === WAIT && /^repeat (\d+)$/.exec(lines.at(-1) ?? '');
  return repeats ? [lines.slice(0, -2), 1 + Number(repeats[1])] : [lines, 0];
}

/** The script with one more key of waiting. */
export function withWait(lines: string[]): string[] {
  const [before, keys] = splitWait(lines);
  return keys === 0 ? [...before, WAIT] : [...before, WAIT, `repeat ${keys}`];
}

/** What Enter alone should run: nothing, which repeats the last line, unless that is a wait. */
export function repetition(lines: string[]): string {
  const [before, keys] = splitWait(lines);
  return keys === 0 ? '' : (before.findLast((line) => !/^repeat\b/i.test(line)) ?? '');
}
