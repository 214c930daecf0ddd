import { CircleCheck, CircleX, TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';

import { mapBonesOf } from '../state/bones.ts';
import { faults, goTo } from '../state/faults.ts';
import { chosenPaths } from '../state/library.ts';
import { shown, type Shown } from '../state/shown.ts';
import { count } from '../text.ts';
import { Section } from './controls.tsx';

function Entry({ entry }: { entry: Shown }): JSX.Element {
  const { label, file, role, problem, warnings } = entry;
  const own = faults.value.filter(({ on }) => on === entry);
  const verdict = role === 'source' ? 'As made' : own.length > 0 ? count(own.length, 'fault') : 'No faults';
  return (
    <li>
      <div class="row">
        {problem ? (
          <CircleX class="bad" />
        ) : own.length > 0 ? (
          <TriangleAlert class="bad" />
        ) : (
          <CircleCheck class="good" />
        )}
        <span class="name grow">{label}</span>
        <span class="hint">{problem ? 'Does not play' : verdict}</span>
      </div>
      {problem && <p class="problem">{problem}</p>}
      {problem && file && (
        <p>
          <button type="button" class="link" onClick={() => mapBonesOf(file)}>
            See its bone map
          </button>
        </p>
      )}
      {own.map((fault) => (
        <button key={fault.text} type="button" class="item" onClick={() => goTo(fault)}>
          <span class="name grow">{fault.text}</span>
          <span class="detail">frame {fault.frame}</span>
        </button>
      ))}
      {warnings.map((warning) => (
        <p key={warning} class="hint">
          {warning}
        </p>
      ))}
    </li>
  );
}

/** How the clip came out on each figure. */
export function Report(): JSX.Element {
  // A source is not judged, so it is listed only if there is something to say of it.
  const entries = shown.value.filter(
    ({ role, problem, warnings }) => role === 'character' || problem || warnings.length > 0,
  );
  return (
    <Section title="Report" fill>
      <ul class="report scroll">
        {entries.map((entry) => (
          <Entry key={entry.key} entry={entry} />
        ))}
        {entries.length === 0 && chosenPaths.value.length === 0 && (
          <li class="empty">Tick a character to see how well the clip fits it.</li>
        )}
      </ul>
    </Section>
  );
}
