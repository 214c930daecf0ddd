import { X } from 'lucide-preact';
import type { JSX } from 'preact';

import { removeFile } from '../state/add.ts';
import { mapBonesOf, mappable, mapped } from '../state/bones.ts';
import { characters, chosen, chosenPaths, showSource, toggled } from '../state/library.ts';
import { isSample } from '../state/samples.ts';
import { fileName, stem } from '../text.ts';
import { IconButton, Section } from './controls.tsx';

function kindOf(path: string): string {
  return isSample(path) ? 'sample' : fileName(path).slice(stem(path).length + 1);
}

/** The characters, with a tick for each that is shown and downloaded. */
export function CharacterList(): JSX.Element {
  const isAlone = chosenPaths.value.length === 0;
  return (
    <Section
      title="Characters"
      aside={<span class="hint">{isAlone ? 'The clip’s own rig' : `${chosenPaths.value.length} chosen`}</span>}
    >
      <ul class="characters scroll">
        <li class="item">
          <label class="row grow">
            <input
              type="checkbox"
              checked={showSource.value || isAlone}
              disabled={isAlone}
              onChange={() => (showSource.value = !showSource.value)}
            />
            <span class="soft">Show the source</span>
          </label>
        </li>
        {characters.value.map(({ path }) => (
          <li key={path} class="item" title={path}>
            <label class="row grow">
              <input
                type="checkbox"
                checked={chosen.value.has(path)}
                onChange={() => (chosen.value = toggled(chosen.value, path))}
              />
              <span class="name">{stem(path)}</span>
              <span class="detail">{kindOf(path)}</span>
            </label>
            <IconButton icon={X} label={`Remove ${stem(path)}`} onClick={() => removeFile(path, 'character')} />
          </li>
        ))}
      </ul>
      <p class="invite hint">Drop clips and characters anywhere. They stay on this computer.</p>
    </Section>
  );
}

/** The files that have a bone map, of which one is corrected at a time. */
export function FileChoice(): JSX.Element {
  return (
    <Section title="Skeletons">
      <ul class="characters scroll">
        {mappable.value.map((path) => (
          <li key={path}>
            <button
              type="button"
              class="item"
              title={path}
              aria-current={path === mapped.value}
              onClick={() => mapBonesOf(path)}
            >
              <span class="name">{stem(path)}</span>
              <span class="detail">{kindOf(path)}</span>
            </button>
          </li>
        ))}
      </ul>
      {mappable.value.length === 0 && <p class="empty">No characters yet.</p>}
    </Section>
  );
}
