// The clips, of which only the rows in view are in the page.

import { computed, signal, useSignal } from '@preact/signals';
import { Check, Search, SlidersHorizontal, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { removeFile } from '../state/add.ts';
import { isEdited } from '../state/job.ts';
import { clips, picked, revision, sources, ticked, toggled, type Clip } from '../state/library.ts';
import { count, fileName } from '../text.ts';
import { IconButton, Section } from './controls.tsx';

/** Pixels, as `.item` has it. */
const ROW = 30;

const query = signal('');
const asked = signal('');
/** The one file whose clips are listed, or '' for all. */
const file = computed(() => (sources.value.some(({ path }) => path === asked.value) ? asked.value : ''));

const listed = computed(() => {
  const terms = query.value.toLowerCase().split(/\s+/);
  const matches = (clip: Clip): boolean =>
    terms.every((term) => clip.name.toLowerCase().includes(term) || String(clip.id) === term);
  return clips.value.filter((clip) => (!file.value || clip.source === file.value) && matches(clip));
});

// New clips should not arrive hidden.
revision.subscribe(() => (query.value = asked.value = ''));

const KEY_STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

function tick(clip: Clip): void {
  ticked.value = toggled(ticked.value, clip);
}

function pickByKey(event: KeyboardEvent): void {
  const isInList = !(event.target instanceof HTMLInputElement);
  const rows = listed.value;
  const step = event.key === 'Enter' ? 0 : KEY_STEPS[event.key];
  if (isInList && event.key === ' ' && picked.value) tick(picked.value);
  else if (step === undefined || !(isInList || Number.isFinite(step))) return;
  else
    picked.value =
      rows[Math.min(Math.max(rows.findIndex((clip) => clip === picked.value) + step, 0), rows.length - 1)] ??
      picked.value;
  event.preventDefault();
}

function Row({ clip, index }: { clip: Clip; index: number }): JSX.Element {
  const tickOnly = (event: Event): void => {
    event.stopPropagation();
    tick(clip);
  };
  return (
    <div
      id={`clip-${index}`}
      class="item"
      style={{ top: `${index * ROW}px` }}
      role="option"
      aria-selected={clip === picked.value}
      aria-checked={ticked.value.has(clip)}
      aria-posinset={index + 1}
      aria-setsize={listed.value.length}
      title={`${clip.name}\n${clip.source}`}
      onClick={() => (picked.value = clip)}
    >
      <span class="tick" title="Download this clip" onClick={tickOnly}>
        <Check />
      </span>
      <span class="name grow">{clip.name}</span>
      {isEdited(clip) && <SlidersHorizontal class="edited" aria-label="edited" />}
      <span class="detail">
        {clip.kind === 'motion' && clip.seconds !== null ? `${clip.seconds.toFixed(1)} s` : clip.kind}
      </span>
    </div>
  );
}

function Rows(): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const scrolled = useSignal(0);
  const rows = listed.value;
  const current = rows.findIndex((clip) => clip === picked.value);
  useLayoutEffect(() => {
    const view = list.current as HTMLDivElement;
    const top = Math.max(current, 0) * ROW;
    view.scrollTop = Math.min(Math.max(view.scrollTop, top + ROW - view.clientHeight), top);
    scrolled.value = view.scrollTop;
  }, [rows, current, scrolled]);

  const first = Math.max(0, Math.floor(scrolled.value / ROW) - 5);
  return (
    <div
      ref={list}
      class="clips scroll"
      role="listbox"
      aria-label="Clips"
      aria-activedescendant={current < 0 ? undefined : `clip-${current}`}
      tabIndex={0}
      onScroll={(event) => (scrolled.value = event.currentTarget.scrollTop)}
      onKeyDown={pickByKey}
    >
      <div style={{ height: `${rows.length * ROW}px` }}>
        {rows.slice(first, first + Math.ceil(screen.height / ROW) + 10).map((clip, index) => (
          <Row key={first + index} clip={clip} index={first + index} />
        ))}
      </div>
      {rows.length === 0 && (
        <p class="empty">{clips.value.length > 0 ? `No clip matches “${query.value}”.` : 'No clips yet.'}</p>
      )}
    </div>
  );
}

function Ticks(): JSX.Element {
  const { size } = ticked.value;
  const tickAll = (): void => {
    // As on the command line, placeholders and partial overlays are taken only one by one.
    ticked.value = new Set([...ticked.value, ...listed.value.filter(({ kind }) => kind === 'motion')]);
  };
  return (
    <>
      <span class="hint name">
        {size > 0 ? `${size.toLocaleString('en')} ticked` : count(listed.value.length, 'clip')}
      </span>
      <button
        type="button"
        class="link"
        aria-label="Tick all listed clips"
        disabled={listed.value.length === 0}
        onClick={tickAll}
      >
        All
      </button>
      <button
        type="button"
        class="link"
        aria-label="Untick all clips"
        disabled={size === 0}
        onClick={() => (ticked.value = new Set())}
      >
        None
      </button>
    </>
  );
}

export function ClipList(): JSX.Element {
  const removable = file.value || picked.value?.source;
  return (
    <Section title="Clips" fill aside={<Ticks />}>
      <div class="search">
        <Search />
        <input
          type="search"
          aria-label="Search clips"
          placeholder="Search"
          value={query.value}
          onInput={(event) => (query.value = event.currentTarget.value)}
          onKeyDown={pickByKey}
        />
      </div>
      {removable && (
        <div class="filter">
          <select
            aria-label="List the clips of"
            value={file.value}
            onChange={(event) => (asked.value = event.currentTarget.value)}
          >
            <option value="">All files</option>
            {sources.value.map(({ path, clips }) => (
              <option key={path} value={path}>{`${fileName(path)} (${clips.length})`}</option>
            ))}
          </select>
          <IconButton
            icon={Trash2}
            label={`Remove the clips of ${fileName(removable)}`}
            onClick={() => removeFile(removable, 'source')}
          />
        </div>
      )}
      <Rows />
    </Section>
  );
}
