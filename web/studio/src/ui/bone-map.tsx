import { Download } from 'lucide-preact';
import type { JSX } from 'preact';

import { assign, bone, corrections, jointOf, mapped, resetBones, rig } from '../state/bones.ts';
import { downloadProfile } from '../state/download.ts';
import { profiles } from '../state/profiles.ts';
import { shown } from '../state/shown.ts';
import { words } from '../text.ts';
import { Section, Select, type Choices } from './controls.tsx';

const SEGMENTS = ['Proximal', 'Intermediate', 'Distal'];
const FINGERS = [
  'ThumbMetacarpal',
  'ThumbProximal',
  'ThumbDistal',
  ...['Index', 'Middle', 'Ring', 'Little'].flatMap((finger) => SEGMENTS.map((segment) => finger + segment)),
];

function sides(part: string, bones: string[]): [string, string[]][] {
  return ['left', 'right'].map((side) => [`${words(side)} ${part}`, bones.map((name) => side + name)]);
}

/** The 55 bones of VRM 1.0. */
const GROUPS: [title: string, bones: string[]][] = [
  ['Trunk', ['hips', 'spine', 'chest', 'upperChest', 'neck', 'head']],
  ...sides('arm', ['Shoulder', 'UpperArm', 'LowerArm', 'Hand']),
  ...sides('leg', ['UpperLeg', 'LowerLeg', 'Foot', 'Toes']),
  ['Face', ['leftEye', 'rightEye', 'jaw']],
  ...sides('fingers', FINGERS),
];
const BONES = GROUPS.flatMap(([, bones]) => bones);

function pickByKey(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  bone.value = BONES[BONES.indexOf(bone.value ?? '') + step] ?? bone.value;
  document.getElementById(`bone-${bone.value}`)?.scrollIntoView({ block: 'nearest' });
}

function Row({ name }: { name: string }): JSX.Element {
  const joint = jointOf(name);
  const isChosen = name in corrections.value;
  return (
    <div
      id={`bone-${name}`}
      class="item"
      role="option"
      aria-selected={bone.value === name}
      onClick={() => (bone.value = bone.value === name ? null : name)}
    >
      <span class={isChosen ? 'dot chosen' : joint ? 'dot found' : 'dot'} />
      <span class="name grow">{words(name)}</span>
      <span class="detail name" title={joint?.name}>
        {joint?.name ?? (isChosen ? 'left out' : 'none')}
      </span>
    </div>
  );
}

/** The current bone's joint as a menu, for the keyboard and for joints that lie on each other. */
function JointChoice({ name }: { name: string }): JSX.Element {
  const joints = rig.value?.joints ?? [];
  const choices: Choices<string> = [
    ['auto', 'Find it'],
    ['none', 'Leave it out'],
    ...joints.map(({ index, name }) => [String(index), name || `Joint ${index}`] as const),
  ];
  const value = name in corrections.value ? String(jointOf(name)?.index ?? 'none') : 'auto';
  return (
    <Select
      label="Joint"
      value={value}
      choices={choices}
      onChange={(choice) => assign(choice !== 'none' && joints.find(({ index }) => String(index) === choice))}
    />
  );
}

export function BoneMap(): JSX.Element {
  const profile = profiles.value.get(mapped.value ?? '');
  const problem =
    (rig.value?.creature ? null : rig.value?.not_humanoid) ?? shown.value.find((entry) => entry.problem)?.problem;
  const reset = (
    <button type="button" class="link" disabled={Object.keys(corrections.value).length === 0} onClick={resetBones}>
      Reset
    </button>
  );
  return (
    <>
      <Section title="Bone map" fill aside={reset}>
        <div
          class="bones scroll"
          role="listbox"
          aria-label="Bones"
          tabIndex={0}
          aria-activedescendant={bone.value ? `bone-${bone.value}` : undefined}
          onKeyDown={pickByKey}
        >
          {GROUPS.map(([title, names]) => (
            <div key={title} role="group" aria-label={title}>
              <h3 aria-hidden>{title}</h3>
              {names.map((name) => (
                <Row key={name} name={name} />
              ))}
            </div>
          ))}
        </div>
      </Section>
      <Section title={bone.value ? words(bone.value) : 'To correct a bone'}>
        <div class="body">
          <p class="hint">
            {bone.value
              ? 'Click its joint on the figure at rest, or choose it here.'
              : 'Pick it in the list, and then click its joint on the figure at rest.'}
          </p>
          {bone.value && <JointChoice name={bone.value} />}
          {rig.value?.creature && (
            <p class="hint">
              This is read as a creature. Give it hips, upper arms and upper legs to make it a humanoid.
            </p>
          )}
          <p class="problem" role="status" hidden={!problem}>
            {problem}
          </p>
          <button type="button" class="button" disabled={!profile} onClick={() => profile && downloadProfile(profile)}>
            <Download />
            Download the profile
          </button>
        </div>
      </Section>
    </>
  );
}
