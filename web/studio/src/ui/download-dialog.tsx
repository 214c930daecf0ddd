import { Download, FileText } from 'lucide-preact';
import type { JSX } from 'preact';

import {
  baking,
  clipsToBake,
  compress,
  downloadClips,
  downloadJob,
  downloadJobFile,
  downloadProfile,
} from '../state/download.ts';
import {
  bakedOnto,
  format,
  FORMATS,
  holdsModel,
  isGltf,
  JOB_FILE,
  outcome,
  split,
  withMesh,
} from '../state/download.ts';
import { isCorrection, profiles } from '../state/profiles.ts';
import { dialog } from '../state/view.ts';
import { count, stem } from '../text.ts';
import { Dialog, Select, Switch } from './controls.tsx';
import { NoticeList, TaskProgress } from './messages.tsx';

const COMPRESSIONS = [
  ['none', 'None, for any player'],
  ['quantize', 'Rotations in 16 bits'],
  ['meshopt', 'Meshopt, which needs a decoder'],
] as const;

function Names({ label, names }: { label: string; names: string[] }): JSX.Element {
  return (
    <div class="field">
      {label}
      <span class="names name soft">{names.slice(0, 20).join(', ')}</span>
    </div>
  );
}

function Bake(): JSX.Element {
  const { paths: onto, otherwise } = bakedOnto.value;
  const result = outcome.value;
  return (
    <div class="body">
      <Names label={count(clipsToBake.value.length, 'clip')} names={clipsToBake.value.map(({ name }) => name)} />
      <Names
        label={onto.length > 0 ? count(onto.length, 'character') : 'No character'}
        names={onto.length > 0 ? onto.map(stem) : [otherwise]}
      />
      <Select label="Format" value={format.value} choices={FORMATS} onChange={(value) => (format.value = value)} />
      {isGltf.value && (
        <Select
          label="Compression"
          value={compress.value}
          choices={COMPRESSIONS}
          onChange={(value) => (compress.value = value)}
        />
      )}
      {holdsModel.value && (
        <Switch label="Include the mesh" value={withMesh.value} onChange={(value) => (withMesh.value = value)} />
      )}
      {holdsModel.value && (
        <Switch label="A file for each clip" value={split.value} onChange={(value) => (split.value = value)} />
      )}
      {baking.value && <TaskProgress task={baking.value} />}
      <div class="outcome" role="status" hidden={!result}>
        {result?.saved && <p class="good name">{result.saved}</p>}
        {result && result.notices.length > 0 && <NoticeList list={result.notices} />}
      </div>
      {/* Not `disabled`, which would drop the focus. */}
      <button
        type="button"
        class="button primary"
        autofocus
        aria-disabled={baking.value !== null}
        onClick={() => baking.value ?? downloadClips()}
      >
        <Download />
        Bake and download
      </button>
    </div>
  );
}

function CommandLine(): JSX.Element {
  const written = [...profiles.value.values()].filter(
    (profile) => isCorrection(profile) && downloadJob.value.profiles?.includes(profile.path),
  );
  return (
    <div class="body">
      <h3>The same on the command line</h3>
      <p class="hint">
        Save {written.length > 0 ? 'these' : 'this'} beside the files and folders that you added, and run{' '}
        <code>{`ikbake bake ${JOB_FILE}`}</code>.
      </p>
      <div class="row files">
        <button type="button" class="button" onClick={downloadJobFile}>
          <FileText />
          {JOB_FILE}
        </button>
        {written.map((profile) => (
          <button key={profile.path} type="button" class="button" onClick={() => downloadProfile(profile)}>
            <FileText />
            <span class="name">{profile.path}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

export function DownloadDialog(): JSX.Element {
  const close = (): void => {
    baking.value?.cancel();
    outcome.value = null;
    dialog.value = null;
  };
  return (
    <Dialog title="Download" onClose={close}>
      <Bake />
      <CommandLine />
    </Dialog>
  );
}
