import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { createTemporaryDirectory } from './cleanup.mjs';

const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((consonant) =>
  [...'aeiou'].map((vowel) => consonant + vowel),
);
const VOCABULARY_SIZE = 50_000;

const parseJsonLines = (bytes) => String(bytes).trim().split('\n').map(JSON.parse);

/** Returns the skills of a corpus as `{ id, directory, text }`, where `directory` is `ID/NAME`. */
export function readCorpusSkills(corpusDirectory) {
  return parseJsonLines(gunzipSync(readFileSync(join(corpusDirectory, 'skills.jsonl.gz')))).map(
    ({ id, path, text }) => ({ id, directory: join(id, basename(dirname(path))), text }),
  );
}

/** Returns the queries of a corpus as `{ query, relevant, ... }`, where `relevant` lists skill ids. */
export function readCorpusQueries(corpusDirectory) {
  return parseJsonLines(readFileSync(join(corpusDirectory, 'queries.jsonl')));
}

/** Creates a xorshift generator of numbers in [0, 1). */
export function createSeededRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

export const pickItem = (items, random) => items[Math.floor(random() * items.length)];

export function shuffleItems(items, random) {
  const keyedItems = items.map((item) => ({ item, key: random() }));
  return keyedItems.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

const VOCABULARY = Array.from({ length: VOCABULARY_SIZE }, (_, rank) => {
  let word = '';
  for (let rest = rank + SYLLABLES.length; rest > 0; rest = Math.floor(rest / SYLLABLES.length)) {
    word += SYLLABLES[rest % SYLLABLES.length];
  }
  return word;
});

/** Generates `count` synthetic words whose frequencies follow Zipf's law. */
export function generateWords(random, count) {
  const pickWord = () => VOCABULARY[Math.floor(VOCABULARY_SIZE ** random()) - 1];
  return Array.from({ length: count }, pickWord).join(' ');
}

/** Generates the synthetic skill `index` as `{ id, name, description, body, directory, text }`. */
export function generateSkill(index, { bodyBytes = 7700, descriptionWords = 30 } = {}) {
  const random = createSeededRandom(index);
  const generateText = (wordCount) => generateWords(random, wordCount);
  const name = `skill-${index}`;
  const description = `Use when ${generateText(descriptionWords)}.`;
  let body = `# ${name}\n`;
  // Escaping quotes and newlines is part of the cost of serving a skill, so the body contains both.
  while (body.length < bodyBytes) {
    body += `\n## ${generateText(3)}\n\n${generateText(25)} — "${generateText(2)}".\n`;
    body += `- ${generateText(8)}\n- \`${generateText(4)}\`\n`;
  }
  body = `${body.slice(0, bodyBytes - 1)}.`;
  const text = `---\nname: ${name}\ndescription: ${description}\n---\n${body}\n`;
  const directory = join(`group-${Math.floor(index / 1000)}`, name);
  return { id: name, name, description, body, directory, text };
}

/** Lazily generates `count` synthetic skills, beginning with `startIndex`. */
export function* generateSkills(count, { startIndex = 0, ...sizes } = {}) {
  for (let offset = 0; offset < count; offset++) yield generateSkill(startIndex + offset, sizes);
}

/** Writes each skill's `text` to `directory`/SKILL.md in `rootDirectory`, and returns the latter. */
export function writeSkills(skills, rootDirectory = createTemporaryDirectory()) {
  for (const { directory, text } of skills) {
    mkdirSync(join(rootDirectory, directory), { recursive: true });
    writeFileSync(join(rootDirectory, directory, 'SKILL.md'), text);
  }
  return rootDirectory;
}
