// Loads distributed over many agents and a whole library, with and without concurrent edits.
import { setTimeout as sleep } from 'node:timers/promises';
import * as bench from '../harness/index.mjs';
import { evaluateTarget, printRounds, runRounds } from './rounds.mjs';

const GRANT_SIZE = 40;
const EDITS_PER_SECOND = 10;

const ONE_SKILL = 'Skillgraph, one skill';
const MANY_AGENTS = 'Skillgraph, many agents';
const ANY_SKILL_EDITS = 'Skillgraph, edits to any skill';
const GLOBAL_SKILL_EDITS = 'Skillgraph, edits to a skill in every grant';
const COMPETITOR_EDITS = '@neo4j/graphql, edits to any skill';

const shuffleItems = (items) => bench.shuffleItems(items, bench.createSeededRandom(1));

/** Measures "spread" and "edits" if `rows` contains them, and returns the evaluated targets. */
export async function benchmarkManyAgents(context) {
  const { server, skillgraph, agents: agentCount, rows, rounds, seconds } = context;
  bench.logProgress(`Creating ${agentCount} agents`);
  const skills = await bench.listSkills(server, '/library', 'path name version');
  const allGrants = shuffleItems(await createAgents(server, skills, agentCount));
  const loadedSkills = await loadDistinctSkills(server, allGrants);
  const grants = allGrants.filter(({ path }) => loadedSkills.has(path));
  const requests = grants.map(({ name, token }) =>
    server.buildRequest(bench.LOAD_SKILL, { name }, { token }),
  );
  const { pid } = server;
  const target = { requests, expectedText: '"success":true', pid, seconds };
  const title = `${bench.formatValue(grants.length)} pairs of ${agentCount} agents and ${loadedSkills.size} skills`;
  bench.logProgress(`Warming up on ${title}`);
  await bench.warmUp(target, { minSeconds: 8, maxSeconds: 30 });

  const results = [];
  if (rows.has('spread')) {
    const loads = {
      [ONE_SKILL]: () => bench.runLoad({ ...skillgraph.get, pid, seconds }),
      [MANY_AGENTS]: () => bench.runLoad(target),
    };
    const measurements = await runRounds(loads, rounds);
    printRounds(`Loads over ${title}`, measurements);
    const percent = (100 * measurements[MANY_AGENTS].rate) / measurements[ONE_SKILL].rate;
    results.push(
      evaluateTarget('loadSkill, many agents / one skill', percent, { min: 70, unit: '%' }),
    );
  }
  if (rows.has('edits')) {
    const editedSkills = shuffleItems(skills.filter(({ path }) => loadedSkills.has(path)));
    results.push(
      ...(await benchmarkEdits(context, { target, editedSkills, loadedSkills, grants })),
    );
  }
  return results;
}

async function benchmarkEdits(
  { server, competitor, rounds, seconds },
  { target, editedSkills, loadedSkills, grants },
) {
  // An edit invalidates only the cache entries that depend on it. Every grant depends on a global
  // skill, so editing one invalidates all of them.
  const globalSkill = { path: '/skills/house-style', version: 1 };
  const content = '---\nname: house-style\ndescription: Tone\n---\nBe brief.';
  await bench.createSkill(server, globalSkill.path, content);
  const updateDescription = async (skill, description) => {
    const input = { properties: { description } };
    skill.version = await bench.updateNode(server, skill.path, skill.version, input);
  };
  let skillIndex = 0;
  const getNextSkill = () => editedSkills[skillIndex++ % editedSkills.length];
  const loads = {
    [ANY_SKILL_EDITS]: () =>
      runLoadWithEdits(target, (text) => updateDescription(getNextSkill(), text)),
    [GLOBAL_SKILL_EDITS]: () =>
      runLoadWithEdits(target, (text) => updateDescription(globalSkill, text)),
  };
  if (competitor) {
    bench.logProgress(`Seeding and warming up ${competitor.name}`);
    const competitorTarget = {
      ...(await seedCompetitor(competitor, loadedSkills, grants)),
      seconds,
    };
    await bench.warmUp(competitorTarget, { minSeconds: competitor.warmupSeconds });
    loads[COMPETITOR_EDITS] = () =>
      runLoadWithEdits(competitorTarget, (text) =>
        competitor.updateDescription(getNextSkill().path, text),
      );
  }
  // The first round is a warm-up.
  await runRounds(loads, 1);
  const measurements = await runRounds(loads, rounds);
  printRounds(`The same, with ${EDITS_PER_SECOND} edits per second`, measurements);
  return [ANY_SKILL_EDITS, GLOBAL_SKILL_EDITS].flatMap((name) => {
    const { rate, p99 } = measurements[name];
    const label = name.replace('Skillgraph', 'loadSkill');
    const p99Result = evaluateTarget(`${label}, p99`, p99, { max: 50, unit: ' ms' });
    if (!competitor) return [p99Result];
    const ratio = rate / measurements[COMPETITOR_EDITS].rate;
    return [evaluateTarget(`${label} / @neo4j/graphql`, ratio, { min: 2, unit: 'x' }), p99Result];
  });
}

/** Returns the measurement of `target`, with the `editRate` that one concurrent editor reached. */
async function runLoadWithEdits(target, editSkill) {
  const startTime = performance.now();
  let isFinished = false;
  let editCount = 0;
  const runEditLoop = async () => {
    while (!isFinished) {
      await editSkill(`Edited at ${performance.now()}`);
      const nextEditTime = startTime + (++editCount * 1000) / EDITS_PER_SECOND;
      await sleep(Math.max(0, nextEditTime - performance.now()));
    }
  };
  const load = bench.runLoad(target).finally(() => {
    isFinished = true;
  });
  const [measurement] = await Promise.all([load, runEditLoop()]);
  return { ...measurement, editRate: (1000 * editCount) / (performance.now() - startTime) };
}

/**
 * Assigns `skills` round-robin to new agents, and pads each grant with random skills. Returns
 * `{ agent, token, path, name }` for each pair of an agent and a granted skill.
 */
async function createAgents(server, skills, agentCount) {
  const random = bench.createSeededRandom(2);
  const grants = await bench.mapConcurrently(bench.createRange(agentCount), async (agentIndex) => {
    const skillsByName = new Map();
    const assignedSkills = skills
      .filter((_, index) => index % agentCount === agentIndex)
      .slice(0, GRANT_SIZE);
    while (skillsByName.size < GRANT_SIZE) {
      const skill = assignedSkills.pop() ?? bench.pickItem(skills, random);
      skillsByName.getOrInsert(skill.name, skill);
    }
    const agent = `/agents/many/agent-${agentIndex}`;
    const grantedSkills = [...skillsByName.values()];
    const paths = grantedSkills.map(({ path }) => path);
    const token = await bench.createAgent(server, agent, { skills: paths });
    return grantedSkills.map(({ path, name }) => ({ agent, token, path, name }));
  });
  return grants.flat();
}

/** Returns the `loadSkill` results by path, omitting skills that disable model invocation. */
async function loadDistinctSkills(server, grants) {
  const loadedSkills = new Map();
  const grantsByPath = new Map(grants.map((grant) => [grant.path, grant]));
  await bench.mapConcurrently(grantsByPath.values(), async ({ path, name, token }) => {
    const { loadSkill } = await server.executeQuery(bench.LOAD_SKILL, { name }, { token });
    if (loadSkill.success) loadedSkills.set(path, { ...loadSkill, id: path });
  });
  if (loadedSkills.size < 0.9 * grantsByPath.size) {
    throw new Error(`Only ${loadedSkills.size} of ${grantsByPath.size} skills could be loaded`);
  }
  return loadedSkills;
}

/** Stores the same bodies and grants in `competitor`, and returns its load target. */
async function seedCompetitor(competitor, loadedSkills, grants) {
  const grantsByAgent = Map.groupBy(grants, ({ agent }) => agent);
  await competitor.addSkills(
    [...loadedSkills.values()],
    [...grantsByAgent].map(([agent, pairs]) => ({ agent, ids: pairs.map(({ path }) => path) })),
  );
  const requests = await bench.mapConcurrently(grants, ({ agent, path }) =>
    competitor.buildLoadRequest(agent, path),
  );
  return { requests, expectedText: '"body":"', pid: competitor.pid };
}
