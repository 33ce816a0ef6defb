// Seeds the measured library: synthetic skills, agents with 40 skills each, runs and other tenants.
import * as bench from '../harness/index.mjs';

const GRANT_SIZE = 40;
const IMPORT_BATCH_SIZE = 20_000;
const RUN_COUNT = 500;

export const getSkillPath = (index) => `/library/group-${Math.floor(index / 1000)}/skill-${index}`;
export const getAgentPath = (index) => `/agents/agent-${index}`;

/** Returns the indexes of an agent's skills. Grants are disjoint until all skills are assigned. */
export const listGrantedIndexes = (agent, skills) =>
  bench.createRange(GRANT_SIZE).map((offset) => ((agent * GRANT_SIZE + offset) * 7919) % skills);

/** Creates what is missing, so an interrupted run resumes, and returns the creation rates. */
export async function seedLibrary(server, { skills, agents, tenants, bodyBytes }) {
  const rates = {};
  async function seedMissing(name, count, existingCount, createItems) {
    if (existingCount >= count) return;
    bench.logProgress(`Creating ${bench.formatValue(count - existingCount)} ${name}`);
    const { ms } = await bench.timeOnce(() =>
      createItems(bench.createRange(count).slice(existingCount)),
    );
    rates[`${name} per second`] = (1000 * (count - existingCount)) / ms;
  }
  const existing = await server.executeQuery(`{
    skills(under: "/library") { totalCount }
    tenants { name }
    runs(first: 1) { nodes { id } }
  }`);

  await seedMissing('skills', skills, existing.skills.totalCount, async ([first]) => {
    for (
      let startIndex = first - (first % IMPORT_BATCH_SIZE);
      startIndex < skills;
      startIndex += IMPORT_BATCH_SIZE
    ) {
      const count = Math.min(IMPORT_BATCH_SIZE, skills - startIndex);
      const directory = bench.writeSkills(bench.generateSkills(count, { startIndex, bodyBytes }));
      await server.runCli(['import', directory, '--to', '/library', '--force']);
      bench.logProgress(`${bench.formatValue(startIndex + count)} imported`);
    }
  });
  await seedMissing('tenants', tenants, existing.tenants.length, (indexes) =>
    bench.mapConcurrently(indexes, (index) => seedTenant(server, `tenant-${index}`), 1),
  );
  const { agents: existingAgents } = await server.executeQuery(
    '{ agents(under: "/agents") { totalCount } }',
  );
  await seedMissing('agents', agents, existingAgents.totalCount, (indexes) =>
    bench.mapConcurrently(
      indexes,
      (index) => {
        const properties = {
          skills: listGrantedIndexes(index, skills).map(getSkillPath),
          manage_skills: true,
        };
        return bench.createAgent(server, getAgentPath(index), properties);
      },
      1,
    ),
  );
  await seedMissing('runs', RUN_COUNT, existing.runs.nodes.length * RUN_COUNT, (indexes) =>
    bench.mapConcurrently(indexes, (index) => executeRun(server, index % agents, skills)),
  );
  return rates;
}

async function seedTenant(server, tenant) {
  await bench.createTenant(server, tenant);
  await bench.createSkill(server, getSkillPath(0), bench.generateSkill(0).text, { tenant });
  await bench.createAgent(server, getAgentPath(0), { skills: [getSkillPath(0)] }, { tenant });
}

async function executeRun(server, agent, skills) {
  const input = {
    agent: getAgentPath(agent),
    message: bench.generateWords(bench.createSeededRandom(agent), 12),
  };
  const START = 'mutation ($input: StartRunInput!) { startRun(input: $input) { token } }';
  const { token } = (await server.executeQuery(START, { input })).startRun;
  await server.executeQuery(
    `mutation ($name: String!) {
      loadSkill(name: $name) { success }
      finishRun(toolSequence: ["look-up", "reply"]) { id }
    }`,
    { name: `skill-${listGrantedIndexes(agent, skills)[0]}` },
    { token },
  );
}
