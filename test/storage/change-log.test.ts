import { expect, test } from 'vitest';
import { ALL_KEYS, ChangeLog, includesKeyOrPrefix } from '../../src/storage/change-log.ts';

const MAX_LOGGED_KEYS = 200_000;

test.each([
  ['functions:/a/b', true],
  ['functions:/a/', true],
  ['functions:/', true],
  ['functions:/a', false],
  ['functions:/a/b/', false],
  ['functions:/a/bc', false],
  ['other:/a/b', false],
])('a write to functions:/a/b invalidates %s: %s', (dependencyKey, isInvalidated) => {
  const changeLog = new ChangeLog();
  changeLog.recordWrite(['functions:/a/b']);
  expect(changeLog.isUnchangedSince(0, [dependencyKey])).toBe(!isInvalidated);
  expect(includesKeyOrPrefix(new Set([dependencyKey]), 'functions:/a/b')).toBe(isInvalidated);
});

test('every write invalidates ALL_KEYS', () => {
  const changeLog = new ChangeLog();
  changeLog.recordWrite(['@token:/hash']);
  expect(changeLog.isUnchangedSince(0, [ALL_KEYS])).toBe(false);
  expect(changeLog.isUnchangedSince(1, [ALL_KEYS])).toBe(true);
});

test('only writes after the sequence number count', () => {
  const changeLog = new ChangeLog();
  changeLog.recordWrite(['a']);
  changeLog.recordWrite(['b', 'c']);
  expect(changeLog.isUnchangedSince(1, ['a'])).toBe(true);
  expect(changeLog.isUnchangedSince(1, ['a', 'b'])).toBe(false);
  expect(changeLog.findKeysInvalidatedSince(0)).toEqual(new Set(['a', 'b', 'c']));
  expect(changeLog.findKeysInvalidatedSince(1)).toEqual(new Set(['b', 'c']));
  expect(changeLog.findKeysInvalidatedSince(2)).toEqual(new Set());
});

test('a write with unknown keys invalidates all earlier state, and logging then resumes', () => {
  const changeLog = new ChangeLog();
  changeLog.recordWrite(['a']);
  changeLog.recordWrite();
  changeLog.recordWrite(['b']);
  expect(changeLog.isUnchangedSince(1, [])).toBe(false);
  expect(changeLog.findKeysInvalidatedSince(1)).toBeUndefined();
  expect(changeLog.isUnchangedSince(2, ['a'])).toBe(true);
  expect(changeLog.findKeysInvalidatedSince(2)).toEqual(new Set(['b']));
});

test('an overflow invalidates all earlier state, and resets the key count', () => {
  const changeLog = new ChangeLog();
  changeLog.recordWrite(Array(MAX_LOGGED_KEYS).fill('a'));
  expect(changeLog.isUnchangedSince(0, ['unrelated'])).toBe(true);
  changeLog.recordWrite(['b']);
  expect(changeLog.isUnchangedSince(1, ['unrelated'])).toBe(false);
  changeLog.recordWrite(['c']);
  expect(changeLog.findKeysInvalidatedSince(2)).toEqual(new Set(['c']));
});
