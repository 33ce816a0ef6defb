import { createPatch } from 'diff';
import { describe, expect, test } from 'vitest';
import {
  buildNodeInput,
  createDraft,
  isDraftChanged,
  rebaseDraft,
  renderDraftSource,
} from '../../src/console/editor/draft.ts';
import { computeWordSpans, parseDiffLines } from '../../src/console/text/diff-lines.ts';

const baseVersion = {
  version: 1,
  properties: { name: 'a', description: 'First', license: 'MIT' },
  body: 'one\ntwo\nthree\nfour\nfive\n',
  content: '---\n# as typed\n---\n',
};
const buildDraft = (changes) => ({ ...createDraft(baseVersion, ''), ...changes });

describe('a draft', () => {
  test('renders as the published file until it is changed', () => {
    expect(renderDraftSource(buildDraft({}))).toBe(baseVersion.content);
    expect(isDraftChanged(buildDraft({ source: baseVersion.content }))).toBe(false);
    expect(renderDraftSource(buildDraft({ body: 'new' }))).toContain('license: MIT\n---\n\nnew');
  });

  test('saves only what changed', () => {
    const properties = { name: 'a', description: 'Second' };
    expect(buildNodeInput(buildDraft({ properties }))).toEqual({
      properties: { description: 'Second', license: null },
    });
  });

  test('merges remote changes to other fields and lines', () => {
    const localDraft = buildDraft({
      properties: { name: 'a', description: 'First' },
      body: baseVersion.body.replace('one', '1'),
    });
    const remoteVersion = {
      ...baseVersion,
      version: 2,
      properties: { ...baseVersion.properties, description: 'Theirs' },
      body: baseVersion.body.replace('five', '5'),
    };
    const { draft, hasConflict } = rebaseDraft(localDraft, remoteVersion);
    expect(hasConflict).toBe(false);
    expect(draft.properties).toEqual({ name: 'a', description: 'Theirs' });
    expect(draft.body).toBe('1\ntwo\nthree\nfour\n5\n');
  });

  test('keeps the local text and reports a conflict if both changed the same line', () => {
    const localDraft = buildDraft({ body: baseVersion.body.replace('two', 'mine') });
    const { draft, hasConflict } = rebaseDraft(localDraft, {
      ...baseVersion,
      version: 2,
      body: baseVersion.body.replace('two', 'theirs'),
    });
    expect({ hasConflict, body: draft.body, version: draft.base.version }).toEqual({
      hasConflict: true,
      body: localDraft.body,
      version: 2,
    });
  });
});

test('a diff numbers both sides, and marks the words that changed', () => {
  const lines = parseDiffLines(
    createPatch('f', 'same\nwait five days', 'same\nwait ten days\nmore'),
  );
  expect(
    lines.map(({ sign, oldLineNumber, newLineNumber }) => [sign, oldLineNumber, newLineNumber]),
  ).toEqual([
    [' ', 1, 1],
    ['-', 2, undefined],
    ['+', undefined, 2],
    ['+', undefined, 3],
  ]);
  const markedLines = lines.map((line) =>
    computeWordSpans(line)
      .map(({ text, isChanged }) => (isChanged ? `[${text}]` : text))
      .join(''),
  );
  expect(markedLines).toEqual(['same', 'wait [five] days', 'wait [ten] days', 'more']);
});
