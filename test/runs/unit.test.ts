import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createBatcher } from '../../src/common/batcher.ts';
import {
  parseInvocation,
  splitArguments,
  substituteArguments,
} from '../../src/delivery/invocation.ts';
import { parseServerConfig } from '../../src/platform/config.ts';
import { buildSortableIdBound, createSortableId, isSortableId } from '../../src/platform/ids.ts';
import { parseRunSettings } from '../../src/runs/run-settings.ts';
import { evaluateToolPolicy, selectOfferedTools } from '../../src/runs/tools/tool-policy.ts';
import { UsageCounter } from '../../src/usage/usage-counter.ts';

describe('arguments', () => {
  test.each([
    ['Fix $ARGUMENTS.', 'issue 12', 'Fix issue 12.'],
    ['$0 to $ARGUMENTS[1]', '"New York" Paris', 'New York to Paris'],
    ['$0 costs $50', 'tea', 'tea costs $50'],
    ['It costs $50\n', 'tea', 'It costs $50\n\nARGUMENTS: tea'],
    ['$ARGUMENTS[3] and $0', 'a', '$ARGUMENTS[3] and a'],
    ['$ARGUMENTS and $0', '', '$ARGUMENTS and $0'],
    ['$0 $1', '$1 $ARGUMENTS', '$1 $ARGUMENTS'],
    ['[$ARGUMENTS]', "$& $` $'", "[$& $` $']"],
    ['!`date` $(id) $0', 'x', '!`date` $(id) x'],
  ])('%j with %j', (body, argumentText, expected) => {
    expect(substituteArguments(body, argumentText)).toBe(expected);
  });

  test.each([
    [`a "b c" 'd e' f\\ g`, ['a', 'b c', 'd e', 'f g']],
    ['"" x', ['', 'x']],
    ['"say \\"hi\\""', ['say "hi"']],
    ["don't stop", ["don't", 'stop']],
    ['#12 a|b $HOME *', ['#12', 'a|b', '$HOME', '*']],
  ])('splits %j', (text, expectedArguments) => {
    expect(splitArguments(text)).toEqual(expectedArguments);
  });

  test('rejects a substitution that multiplies past the limit', () => {
    expect(() => substituteArguments('$0'.repeat(10_000), 'x'.repeat(60_000))).toThrow(
      /over the limit/,
    );
  });

  test('parses only a complete name at the start as an invocation', () => {
    expect(parseInvocation('/deploy  prod\nnow ')).toEqual({
      name: 'deploy',
      arguments: 'prod\nnow',
    });
    for (const text of ['/etc/hosts is wrong', 'run /deploy', '/Deploy', '/']) {
      expect(parseInvocation(text)).toBeUndefined();
    }
  });
});

describe('tool policy', () => {
  const buildTool = (name) => ({ name, inputSchema: null, builtIn: false });
  const buildDirectives = (toolLists) => ({
    skill: { name: 's' },
    blockedTools: [],
    preferredTools: [],
    bucketNames: [],
    ...toolLists,
  });
  const evaluateEnforced = (toolName, toolLists) =>
    evaluateToolPolicy(buildTool(toolName), [buildDirectives(toolLists)], {
      isPolicyEnforced: true,
      shouldPreapproveTools: true,
    });

  test('offers exactly the available tools that no active skill excludes', async () => {
    const toolNames = fc.subarray(['a', 'b', 'c', 'd', 'e']);
    const skill = fc.record({
      allowedTools: fc.option(toolNames, { nil: undefined }),
      blockedTools: toolNames,
      preferredTools: toolNames,
    });
    const skills = fc.array(skill, { maxLength: 3 });
    const property = fc.property(
      toolNames,
      skills,
      fc.boolean(),
      (availableNames, activeSkills, isPolicyEnforced) => {
        const allowLists = activeSkills.map(({ allowedTools }) => allowedTools).filter(Boolean);
        const isRestricted = isPolicyEnforced && allowLists.length > 0;
        const expectedNames = availableNames
          .filter((name) => !activeSkills.some(({ blockedTools }) => blockedTools.includes(name)))
          .filter((name) => !isRestricted || allowLists.flat().includes(name));
        const offeredTools = selectOfferedTools(
          availableNames.map(buildTool),
          activeSkills.map(buildDirectives),
          {
            isPolicyEnforced,
            shouldPreapproveTools: false,
          },
        );
        expect(offeredTools.map(({ name }) => name).sort()).toEqual(expectedNames);
      },
    );
    await fc.assert(property, { seed: 7 });
  });

  test('a scoped pattern allows its tool without pre-approval, and blocks the entire tool', () => {
    const patterns = ['Bash(git add:*)'];
    expect(evaluateEnforced('Bash', { allowedTools: patterns })).toEqual({
      allowed: true,
      preapproved: false,
    });
    expect(evaluateEnforced('Bash', { blockedTools: patterns }).allowed).toBe(false);
  });

  test('a trailing asterisk matches every tool with that prefix', () => {
    const allowedTools = ['mcp__git__*'];
    expect(evaluateEnforced('mcp__git__log', { allowedTools }).allowed).toBe(true);
    expect(evaluateEnforced('mcp__mail__send', { allowedTools }).allowed).toBe(false);
  });

  test('the default follows the selection, and an invalid policy is treated as enforce', () => {
    expect(parseRunSettings({}).isPolicyEnforced).toBe(false);
    expect(parseRunSettings({ skill_selection: 'both' }).isPolicyEnforced).toBe(true);
    expect(
      parseRunSettings({ skill_selection: 'auto', skill_policy: 'advisory' }).isPolicyEnforced,
    ).toBe(false);
    expect(parseRunSettings({ skill_policy: 'enforced' })).toMatchObject({
      isPolicyEnforced: true,
      warnings: [expect.stringContaining('"enforced"')],
    });
  });
});

test('items that arrive during one call share the next, also after a failure', async () => {
  const calls = [];
  const enqueueItem = createBatcher(async (items) => {
    calls.push([...items]);
    if (items.includes(1)) {
      laterResults = [enqueueItem(2), enqueueItem(3)];
      throw new Error('lost');
    }
    return items.length;
  });
  let laterResults = [];
  await expect(enqueueItem(1)).rejects.toThrow('lost');
  expect(await Promise.all(laterResults)).toEqual([2, 2]);
  expect(calls).toEqual([[1], [2, 3]]);
});

test('counts that could not be saved are saved by the next flush', async () => {
  const savedIncrements = [];
  let isDatabaseDown = true;
  const counter = new UsageCounter(async (increments) => {
    if (isDatabaseDown) throw new Error('down');
    savedIncrements.push(...increments);
  });
  const caller = { tenant: 't', principal: { claim: { agentId: 'a' } } };
  const grantedSkill = { skill: { id: 's' } };
  counter.recordLoad(caller, grantedSkill);
  await expect(counter.flush()).rejects.toThrow('down');
  counter.recordLoad(caller, grantedSkill);
  isDatabaseDown = false;
  await counter.flush();
  await counter.flush();
  expect(savedIncrements).toMatchObject([{ skillId: 's', agentId: 'a', loads: 2 }]);
});

test('a flush is bounded, prioritizes the first load of a skill, and loses no count', async () => {
  const flushes = [];
  const counter = new UsageCounter(async (increments) => void flushes.push(increments));
  const buildCaller = (agentId) => ({ tenant: 't', principal: { claim: { agentId } } });
  const pairs = Array.from({ length: 1_200 }, (_, index) => [
    buildCaller(`a${index}`),
    { skill: { id: 'common' } },
  ]);
  for (const pair of [...pairs, [buildCaller('a0'), { skill: { id: 'rare' } }]])
    counter.recordLoad(...pair);
  await counter.flush();
  expect(flushes[0]).toHaveLength(500);
  expect(flushes[0].map(({ skillId }) => skillId)).toContain('rare');

  for (const pair of pairs) counter.recordLoad(...pair);
  await counter.flushAll();
  expect(flushes.flat().reduce((sum, { loads }) => sum + loads, 0)).toBe(2_401);
});

test('ids are distinct and sort by time', () => {
  const lowerBound = buildSortableIdBound(Date.now());
  const ids = Array.from({ length: 5_000 }, createSortableId);
  expect([lowerBound, ...new Set(ids)].sort()).toEqual([lowerBound, ...ids]);
  expect(ids.every(isSortableId)).toBe(true);
});

test('the retention is 90 days unless set, and needs a unit', () => {
  const parseRetention = (environment) => parseServerConfig(environment).runRetentionMs;
  expect(parseRetention({})).toBe(90 * 86_400_000);
  expect(parseRetention({ SKILLGRAPH_RUN_RETENTION: '12h' })).toBe(12 * 3_600_000);
  for (const text of ['90', '0d', '-1d', 'soon']) {
    expect(() => parseRetention({ SKILLGRAPH_RUN_RETENTION: text })).toThrow(/such as 90d/);
  }
});
