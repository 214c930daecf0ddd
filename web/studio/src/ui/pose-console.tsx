import type { Refusal } from 'ikbake';
import { CornerDownLeft, RotateCcw, Undo2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { clear, isBlank, lines, mistake, refusals, run, undo } from '../state/pose.ts';
import { IconButton, Keys, Section } from './controls.tsx';

const EXAMPLES = [
  ['urArm f 40', 'Swing a limb forward'],
  ['head t 20', 'Turn it'],
  ['ulLeg s 15', 'Lift it sideways'],
  ['f, c', 'Step and turn'],
] as const;

function Log(): JSX.Element {
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(
    () => void log.current?.scrollTo(0, log.current.scrollHeight),
    [lines.value, refusals.value, mistake.value],
  );
  return (
    <div ref={log} class="log scroll" role="log" aria-label="Script" tabIndex={0}>
      <ol>
        {lines.value.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ol>
    </div>
  );
}

function Refused({ refusal: { command, message, offer, residual } }: { refusal: Refusal }): JSX.Element {
  const degrees = (value: number): string => `${Number(value.toFixed(1))}°`;
  const hasOffer = offer !== null && residual !== null;
  return (
    <div class="refusal">
      <p class="problem">
        <code>{command}</code> is not applied: {hasOffer ? 'it is past the joint’s limit' : message}
      </p>
      {hasOffer && (
        <p class="row">
          <span class="soft">Offer</span> <strong class="grow">{degrees(offer)}</strong>{' '}
          <span class="soft">Residual</span> <strong class="grow">{degrees(residual)}</strong>
        </p>
      )}
    </div>
  );
}

function Prompt(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    const field = input.current as HTMLInputElement;
    const line = field.value;
    field.value = '';
    // A line that could not be read comes back to be mended, unless the next is being typed.
    if (!(await run(line))) field.value ||= line;
  };
  return (
    <form class="prompt row" onSubmit={(event) => void submit(event)}>
      <input
        ref={input}
        type="text"
        aria-label="Pose command"
        placeholder="Type, or Enter to repeat"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
      />
      <IconButton
        icon={CornerDownLeft}
        label="Run the command"
        shortcut="Enter"
        primary
        onClick={() => input.current?.form?.requestSubmit()}
      />
    </form>
  );
}

export function PoseConsole(): JSX.Element {
  const clearButton = (
    <button type="button" class="link" disabled={isBlank.value} onClick={clear}>
      Clear
    </button>
  );
  return (
    <>
      <Section title="Script" fill aside={clearButton}>
        <Log />
        <div class="body">
          <div class="verdicts" role="status">
            {mistake.value && <p class="refusal problem">{mistake.value}</p>}
            {refusals.value.map((refusal, index) => (
              <Refused key={index} refusal={refusal} />
            ))}
          </div>
          <Prompt />
          <div class="row">
            <button type="button" class="button grow" onClick={() => void run('reset')}>
              <RotateCcw />
              Reset limbs
            </button>
            <button type="button" class="button grow" disabled={isBlank.value} onClick={undo}>
              <Undo2 />
              Undo
            </button>
          </div>
        </div>
      </Section>
      <Section title="Commands">
        <div class="body">
          <Keys keys={EXAMPLES} />
          <p class="hint">
            A limb is a bone such as spine, a joint’s name, rHand, lFoot, or urArm for the upper right arm, llLeg for
            the lower left leg, and so on.
          </p>
        </div>
      </Section>
    </>
  );
}
