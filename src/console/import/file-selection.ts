/** Files by path relative to the source. Null marks a directory that was skipped. */
export type FileListing = Map<string, File | null>;

/** The files or directory that the user dropped or chose. */
export interface FileSelection {
  /** The source name, which determines the default folder under `/library`. */
  name: string;
  listFiles(): Promise<FileListing>;
}

type FileEntry = [path: string, file: File | null];

const DEFAULT_SOURCE_NAME = 'uploads';

/** Matches a path up to a directory that may be very large and contains no skill files. */
const SKIPPED_DIRECTORY_PATTERN = /^(.*?\/)??(\.git|node_modules)(?=\/)/;

export function createInputSelection(files: File[]): FileSelection {
  const [directoryName] = files[0]?.webkitRelativePath.split('/') ?? [];
  const entries = files.map((file): FileEntry => {
    const path = directoryName
      ? file.webkitRelativePath.slice(directoryName.length + 1)
      : file.name;
    const skippedDirectory = SKIPPED_DIRECTORY_PATTERN.exec(path)?.[0];
    return skippedDirectory ? [skippedDirectory, null] : [path, file];
  });
  return { name: directoryName || getSourceName(files), listFiles: async () => new Map(entries) };
}

/** Must be called during the drop event, after which the browser clears the `DataTransfer`. */
export function createDropSelection({ items, files }: DataTransfer): FileSelection {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(isDirectory)) return createInputSelection([...files]);
  const singleEntry = entries.length === 1 ? entries[0] : undefined;
  const rootPath = singleEntry?.fullPath ?? '';
  return {
    name: singleEntry?.name ?? DEFAULT_SOURCE_NAME,
    async listFiles() {
      const fileEntries = (await Promise.all(entries.map(listFileEntries))).flat();
      return new Map(fileEntries.map(([path, file]) => [path.slice(rootPath.length + 1), file]));
    },
  };
}

export function isArchive(name: string): boolean {
  return /\.(zip|rap)$/i.test(name);
}

function getSourceName([firstFile, ...otherFiles]: File[]): string {
  return firstFile && otherFiles.length === 0 && isArchive(firstFile.name)
    ? firstFile.name
    : DEFAULT_SOURCE_NAME;
}

function isDirectory(entry: FileSystemEntry): entry is FileSystemDirectoryEntry {
  return entry.isDirectory;
}

function isFile(entry: FileSystemEntry): entry is FileSystemFileEntry {
  return entry.isFile;
}

async function listFileEntries(entry: FileSystemEntry): Promise<FileEntry[]> {
  if (isFile(entry)) {
    return [
      [entry.fullPath, await new Promise<File>((resolve, reject) => entry.file(resolve, reject))],
    ];
  }
  if (!isDirectory(entry) || SKIPPED_DIRECTORY_PATTERN.test(`${entry.name}/`))
    return [[entry.fullPath, null]];
  const reader = entry.createReader();
  const fileEntries: FileEntry[][] = [];
  for (;;) {
    // `readEntries` returns at most 100 entries per call, and an empty batch at the end.
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return fileEntries.flat();
    fileEntries.push(...(await Promise.all(batch.map(listFileEntries))));
  }
}
