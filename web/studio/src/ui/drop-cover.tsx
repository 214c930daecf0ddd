import { useSignal } from '@preact/signals';
import { FolderDown } from 'lucide-preact';
import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

import { droppedFiles } from '../dropped.ts';
import { addDropped } from '../state/add.ts';

/** Takes files that are dropped anywhere, and says so while they are held over the page. */
export function DropCover(): JSX.Element | null {
  // Each element that the pointer crosses is entered before the last is left.
  const depth = useSignal(0);
  useLayoutEffect(() => {
    const mounted = new AbortController();
    const on = (
      type: 'dragenter' | 'dragleave' | 'dragover' | 'drop',
      act?: (transfer: DataTransfer) => void,
    ): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        act?.(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: mounted.signal });
    };
    on('dragenter', () => depth.value++);
    on('dragleave', () => (depth.value = Math.max(0, depth.value - 1)));
    on('dragover');
    on('drop', (transfer) => {
      depth.value = 0;
      addDropped(droppedFiles(transfer));
    });
    return () => mounted.abort();
  }, [depth]);

  if (depth.value === 0) return null;
  return (
    <div class="drop-cover">
      <FolderDown />
      <strong>Drop files, folders or zips</strong>
      <p class="soft">FBX, glTF, VRM, BVH, PMX, PMD, VMD, VPD, Shenmue banks, pose scripts and profiles</p>
      <p class="soft">They stay on this computer.</p>
    </div>
  );
}
