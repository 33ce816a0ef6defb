/** A self-contained section of a document. */
export interface Passage {
  /** The nearest Markdown heading at or above the passage; empty when there is none. */
  heading: string;
  text: string;
}

/** Approximately the input length of the default model. */
const MAX_PASSAGE_LENGTH = 1_000;
/** Matches at most one passage, and prefers to end at a line, then a sentence, then a word. */
const BLOCK_PATTERN =
  /.{1,1000}$|.{300,999}\n|.{300,998}(?:[.!?]\s|[。！？])|.{300,999}\s|.{1,1000}/gsu;
const HEADING_PATTERN = /^#{1,6}[ \t]+(.*)/;

/** Splits a document between paragraphs. A heading starts a passage, and no text is dropped. */
export function splitIntoPassages(document: string): Passage[] {
  const passages: Passage[] = [];
  let heading = '';
  let endsWithHeading = false;
  for (const block of splitIntoBlocks(document)) {
    const title = HEADING_PATTERN.exec(block)?.[1];
    heading = title?.trim() ?? heading;
    const lastPassage = passages.at(-1);
    const canAppend =
      title === undefined && (lastPassage?.text.length ?? 0) + block.length <= MAX_PASSAGE_LENGTH;
    if (
      lastPassage &&
      (canAppend || (endsWithHeading && lastPassage.text.length < MAX_PASSAGE_LENGTH))
    ) {
      lastPassage.heading = heading;
      lastPassage.text += `\n\n${block}`;
    } else {
      passages.push({ heading, text: block });
    }
    endsWithHeading = title !== undefined && !block.includes('\n');
  }
  return passages;
}

function splitIntoBlocks(document: string): string[] {
  return document
    .replaceAll('\r\n', '\n')
    .split(/\n[ \t]*\n/)
    .flatMap((paragraph) => paragraph.match(BLOCK_PATTERN) ?? [])
    .map((block) => block.trim())
    .filter((block) => block !== '');
}
