// Turns what was dropped or picked into files, each with its path below the drop.

export interface DroppedFile {
  path: string;
  file: File;
}

function isFolder(entry: FileSystemEntry): entry is FileSystemDirectoryEntry {
  return entry.isDirectory;
}

async function walk(entry: FileSystemEntry): Promise<DroppedFile[]> {
  if (!isFolder(entry)) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const files: DroppedFile[] = [];
  // A folder is listed in batches, of 100 in Chromium.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map(walk))).flat());
  }
}

export function pickedFiles(files: Iterable<File>): DroppedFile[] {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

/** Call it during the drop event, after which the browser empties `transfer`. */
export async function droppedFiles(transfer: DataTransfer): Promise<DroppedFile[]> {
  const lists = [...transfer.items].map(async (item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    // A file that is dragged from another page or an archive has no entry.
    return entry ? walk(entry) : pickedFiles(file ? [file] : []);
  });
  return (await Promise.all(lists)).flat();
}
