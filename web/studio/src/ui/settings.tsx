import type { HandShape, Travel } from 'ikbake';
import type { JSX } from 'preact';

import { edit, editsOf, hands, hasPhysics, hasSprings, isEdited, physics, springs, travel } from '../state/job.ts';
import { characters, chosenPaths, isMmd, mmdModel, picked, type Clip } from '../state/library.ts';
import { stem } from '../text.ts';
import { Section, Select, Switch, type Choices } from './controls.tsx';
import { Trim } from './trim.tsx';

const TRAVELS: Choices<Travel> = [
  ['hips', 'On the hips'],
  ['root', 'Root motion'],
  ['in-place', 'In place'],
  ['from-feet', 'Hips, from the feet'],
  ['root-from-feet', 'Root, from the feet'],
];

const HANDS: Choices<HandShape> = [
  ['auto', 'As in the clip'],
  ['relaxed', 'Relaxed'],
  ['fist', 'Fist'],
  ['grip', 'Grip'],
  ['open', 'Open'],
  ['point', 'Point'],
  ['rest', 'As modelled'],
];

function ClipSettings({ clip }: { clip: Clip }): JSX.Element {
  const { loop = false, mirror = false } = editsOf(clip);
  const reset = (
    <button
      type="button"
      class="link"
      disabled={!isEdited(clip)}
      onClick={() => edit(clip, { trim: undefined, loop: false, mirror: false })}
    >
      Reset
    </button>
  );
  return (
    <Section title="This clip" aside={reset}>
      <div class="body">
        <Trim clip={clip} />
        <Switch label="Make a seamless loop" value={loop} onChange={(loop) => edit(clip, { loop })} />
        <Switch label="Mirror" value={mirror} onChange={(mirror) => edit(clip, { mirror })} />
      </div>
    </Section>
  );
}

export function Settings(): JSX.Element {
  const clips = picked.value ? [picked.value] : [];
  const models: Choices<string> = [
    ['', 'Standard rig'],
    ...characters.value.filter(({ model }) => model).map(({ path }) => [path, stem(path)] as const),
  ];
  return (
    <>
      {picked.value && <ClipSettings clip={picked.value} />}
      <Section title="All clips">
        <div class="body">
          <Select label="Travel" value={travel.value} choices={TRAVELS} onChange={(value) => (travel.value = value)} />
          <Select label="Hands" value={hands.value} choices={HANDS} onChange={(value) => (hands.value = value)} />
          {clips.some(isMmd) && (
            <Select
              label="MMD model"
              value={mmdModel.value ?? ''}
              choices={models}
              onChange={(path) => (mmdModel.value = path || undefined)}
            />
          )}
          {hasPhysics(chosenPaths.value, clips) && (
            <Switch label="Bake MMD physics" value={physics.value} onChange={(value) => (physics.value = value)} />
          )}
          {hasSprings(chosenPaths.value) && (
            <Switch label="Bake VRM springs" value={springs.value} onChange={(value) => (springs.value = value)} />
          )}
        </div>
      </Section>
    </>
  );
}
