// The repository's own samples, which the page opens on.

import type { InputFile, Job } from 'ikbake';

import { fetchBytes } from '../solver/index.ts';

const LISTED = import.meta.glob<string>(['../../../../samples/moves.motn', '../../../../samples/characters/*.glb'], {
  query: '?url',
  import: 'default',
  eager: true,
});
const POSED = import.meta.glob<string>('../../../../samples/rigs/{snake,ropes}.*', {
  query: '?url',
  import: 'default',
  eager: true,
});

/** They keep their paths in the repository, so a job file that names them runs from its root. */
function fetchAll(urls: Record<string, string>): Promise<InputFile[]> {
  return Promise.all(
    Object.entries(urls).map(async ([path, url]) => ({
      path: path.replaceAll('../', ''),
      data: await fetchBytes(url),
    })),
  );
}

/** The clips and characters for the lists, and the files of the `SAMPLE_RIGS`. */
export async function fetchSamples(): Promise<{ listed: InputFile[]; posed: InputFile[] }> {
  const [listed, posed] = await Promise.all([fetchAll(LISTED), fetchAll(POSED)]);
  return { listed, posed };
}

export function isSample(path: string): boolean {
  return `../../../../${path}` in LISTED;
}

const rig = (name: string): Job => ({ onto: [`samples/rigs/${name}.rig`], profiles: [`samples/rigs/${name}.toml`] });

/** Rigs with follow chains, to lead in pose mode. */
export const SAMPLE_RIGS = [
  { label: 'Snake', job: rig('snake'), swings: false },
  { label: 'Ropes', job: rig('ropes'), swings: true },
];
