import { applyPatch } from 'diff';
import { graphql } from 'graphql';
import { expect, onTestFinished, test } from 'vitest';
import { computePatch, createPatchDeadline } from '../../src/library/create-patch.ts';
import { schema } from '../../src/server/graphql/schema.ts';

/** Returns a function that gives the number of event loop iterations since this call. */
function countIterations() {
  let count = 0;
  let handle = setImmediate(function increment() {
    count++;
    handle = setImmediate(increment);
  });
  onTestFinished(() => clearImmediate(handle));
  return () => count;
}

test('the searches of one request start in separate event loop iterations', async () => {
  const getIteration = countIterations();
  const iterations = new Set();
  const searchSkills = async () => {
    iterations.add(getIteration());
    return [];
  };
  const fields = Array.from(
    { length: 20 },
    (_, index) => `a${index}: searchSkills(query: "a") { score }`,
  );
  const contextValue = { app: { search: { searchSkills } } };
  const { errors } = await graphql({ schema, source: `{ ${fields.join(' ')} }`, contextValue });
  expect(errors).toBeUndefined();
  expect(iterations.size).toBe(20);
});

/** A file and the same lines in reverse order, which is the slowest input for a diff. */
function createReversedPair(lineCount) {
  const lines = Array.from({ length: lineCount }, (_, index) => `line ${index}\n`);
  return [lines.join(''), lines.toReversed().join('')];
}

test('a diff of a reordered file is complete', async () => {
  const [before, after] = createReversedPair(300);
  const patch = await computePatch('notes.md', before, after, createPatchDeadline());
  expect(applyPatch(before, patch)).toBe(after);
});

test('a diff that cannot finish yields until its deadline, and has no patch', async () => {
  const getIteration = countIterations();
  const [before, after] = createReversedPair(20_000);
  expect(await computePatch('notes.md', before, after, Date.now() + 1_500)).toBeNull();
  expect(getIteration()).toBeGreaterThan(2);
});
