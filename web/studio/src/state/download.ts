// Bakes what is chosen, and hands files to the browser to save.

import { computed, signal } from '@preact/signals';
import { zipSync } from 'fflate';
import type { BakeOptions, Job } from 'ikbake';

import { solver } from '../solver/index.ts';
import { count, fileName, messageOf, stem } from '../text.ts';
import { jobOf } from './job.ts';
import { chosenPaths, clips, isMmdModel, picked, ticked } from './library.ts';
import { noticesOf, type Notice } from './notices.ts';
import { lines } from './pose.ts';
import type { ProfileFile } from './profiles.ts';
import { startTask, type Task } from './tasks.ts';

export const FORMATS = [
  ['glb', 'glTF binary (.glb, or .vrm for a VRM)'],
  ['gltf', 'glTF text (.gltf)'],
  ['fbx', 'FBX (.fbx), for Unity and Unreal'],
  ['vrma', 'VRM Animation (.vrma)'],
  ['bvh', 'BVH (.bvh)'],
  ['vmd', 'MikuMikuDance motion (.vmd)'],
  ['vpd', 'MikuMikuDance pose (.vpd)'],
  ['motn', 'Shenmue bank (.motn)'],
] as const;

export const JOB_FILE = 'job.toml';

export const format = signal<(typeof FORMATS)[number][0]>('glb');
export const split = signal(false);
export const withMesh = signal(true);
export const compress = signal<NonNullable<BakeOptions['compress']>>('none');

export const isGltf = computed(() => format.value === 'glb' || format.value === 'gltf');
/** Whether the format holds a model and several clips. */
export const holdsModel = computed(() => isGltf.value || format.value === 'fbx');

export const clipsToBake = computed(() =>
  clips.value.filter((clip) => (ticked.value.size > 0 ? ticked.value.has(clip) : clip === picked.value)),
);

/** The chosen characters that the format can be for, and what it is for `otherwise`. */
export const bakedOnto = computed(() => {
  if (format.value === 'motn') return { paths: [], otherwise: 'A bank is for Shenmue’s own rigs' };
  if (format.value !== 'vmd' && format.value !== 'vpd')
    return { paths: chosenPaths.value, otherwise: 'Each clip on its own rig' };
  return { paths: chosenPaths.value.filter(isMmdModel), otherwise: 'For MMD’s standard rig, or tick a PMX or PMD' };
});

function bakeOptions(): BakeOptions {
  const kind = format.value;
  // These two are chosen only by naming one file.
  if (kind === 'vpd' || kind === 'motn')
    return { output: `out/${stem(clipsToBake.value[0]?.source ?? 'clips')}.${kind}` };
  return {
    output: 'out/',
    ...(kind === 'glb' ? {} : { [kind]: true }),
    split: (holdsModel.value && split.value) || undefined,
    'no-mesh': (holdsModel.value && !withMesh.value) || undefined,
    compress: isGltf.value && compress.value !== 'none' ? compress.value : undefined,
  };
}

export const downloadJob = computed((): Job => ({
  ...jobOf(clipsToBake.value, bakedOnto.value.paths),
  bake: bakeOptions(),
}));

export const baking = signal<Task | null>(null);
/** How the last download went. */
export const outcome = signal<{ saved: string | null; notices: Notice[] } | null>(null);

function save(name: string, data: BlobPart): void {
  const href = URL.createObjectURL(new Blob([data], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  // Some browsers read it only once the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

export function downloadClips(): void {
  outcome.value = null;
  const task = startTask('Baking', async (watch) => {
    try {
      const report = await solver.call('bake', [downloadJob.value], watch);
      const [first, ...others] = report.outputs;
      const name = first && others.length === 0 ? fileName(first.path) : 'ikbake.zip';
      const zip = (): BlobPart =>
        zipSync(Object.fromEntries(report.outputs.map(({ path, data }) => [fileName(path), data])), { level: 0 });
      if (first) save(name, others.length === 0 ? first.data : zip());
      const baked = report.outputs.reduce((sum, file) => sum + file.clips.length, 0);
      const leftOut = Object.entries(report.left_out).map(([reason, number]): Notice => {
        return { level: 'warning', text: `Left out: ${count(number, reason.replace(/-(?=\w+$)/, ' '))}` };
      });
      const saved = first
        ? `Saved ${name}: ${count(baked, 'animation')} in ${count(report.outputs.length, 'file')}.`
        : null;
      outcome.value = { saved, notices: [...noticesOf(report), ...leftOut] };
    } catch (error) {
      outcome.value = {
        saved: null,
        notices: [
          watch.signal.aborted ? { level: 'warning', text: 'Cancelled.' } : { level: 'error', text: messageOf(error) },
        ],
      };
    } finally {
      baking.value = null;
    }
  });
  baking.value = task;
}

export function downloadJobFile(): void {
  startTask('Writing the job file', async () => save(JOB_FILE, await solver.call('jobText', [downloadJob.value])));
}

export function downloadProfile({ path, contents }: ProfileFile): void {
  startTask('Writing the profile', async () => save(fileName(path), await solver.call('profileText', [contents])));
}

export function downloadScript(): void {
  save('poses.pose', `${lines.value.join('\n')}\n`);
}
