import { readFileSync } from 'node:fs';

export const CYPHER_DIRECTORY = new URL('../../cypher/', import.meta.url);

/** The text of one file in `cypher/`, with the type of the rows that it returns. */
export interface Statement<Row = never> {
  readonly name: string;
  readonly text: string;
  readonly rows?: Row[];
}

const CONTENT_LABEL_PATTERN = /:(Node|Skill|Agent|Bundle|Flow|Step|Version|Blob|Archived|Event)\b/;

/**
 * Loads a statement that returns no content, such as one about runs, proposals or usage. It throws
 * at start-up if the statement could return content, which prevents accidental unfiltered reads.
 */
export function loadStatement<Row = never>(name: string): Statement<Row> {
  const statement = loadUnfilteredStatement<Row>(name);
  const code = statement.text.replaceAll(/\/\/.*/g, '');
  if (CONTENT_LABEL_PATTERN.test(code) && /\bRETURN\b/i.test(code)) {
    throw new Error(`cypher/${name}.cypher reads content; read it through a Caller instead`);
  }
  return statement;
}

/** Loads a statement whose rows bypass `Policy`. A test lists the files that may call this. */
export function loadUnfilteredStatement<Row = never>(name: string): Statement<Row> {
  return { name, text: readFileSync(new URL(`${name}.cypher`, CYPHER_DIRECTORY), 'utf8') };
}
