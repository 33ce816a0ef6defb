/** The generated file that lists the stored files that a skill's directory cannot contain. */
export const OMITTED_FILES_PATH = 'SKILLGRAPH-OMITTED-FILES.txt';

/** Renders the file at `OMITTED_FILES_PATH` from the results of path validation. */
export function renderOmittedFiles(errorsByPath: Map<string, string>): string {
  return [
    'Skillgraph stores these files of this skill, but cannot write them safely.',
    'Rename them in the source and import the skill again.',
    '',
    ...Array.from(errorsByPath, ([path, pathError]) => `${JSON.stringify(path)} ${pathError}.`),
    '',
  ].join('\n');
}
