// The inputs of the operations. Each call gets another agent and skill, so a measurement is that of
// a cache miss, unless the operation's name ends in "again".
import * as bench from '../harness/index.mjs';
import { getAgentPath, getSkillPath, listGrantedIndexes } from './seed.mjs';

const ROLES = {
  // One folder of the library, and all of it through a condition that is evaluated for each skill.
  narrow: { path: '/library/group-1/**', operations: ['read'] },
  conditional: { path: '/**', operations: ['read'], condition: 'node.name != "skill-0"' },
};

export async function createFixtures(server, { skills, agents, tenants, bodyBytes }) {
  const createToken = async (input) => {
    const { id, secret } = await bench.createToken(server, input);
    return { id, token: secret };
  };
  const users = {};
  for (const [id, permission] of Object.entries(ROLES)) {
    await server.executeQuery(
      `mutation ($id: String!, $permissions: JSON) {
        saveRole(input: { roleId: $id, permissions: $permissions }) { roleId }
        saveUser(input: { userId: $id, roles: [$id] }) { userId }
      }`,
      { id, permissions: [permission] },
    );
    users[id] = await createToken({ user: id });
  }

  let counter = 0;
  const temporaryPath = `/temporary/at-${Date.now()}`;
  const buildSkill = (index) => ({
    ...bench.generateSkill(index, { bodyBytes }),
    path: getSkillPath(index),
  });
  const fixtures = {
    users,
    /** An agent with a new token, and the first of its skills. */
    async pickAgent() {
      const index = counter++ % agents;
      const agent = getAgentPath(index);
      return {
        ...buildSkill(listGrantedIndexes(index, skills)[0]),
        ...(await createToken({ agent })),
        agent,
      };
    },
    pickSkill: () => buildSkill((counter++ * 104_729) % skills),
    pickTenant: () => (tenants > 1 ? `tenant-${1 + (counter++ % (tenants - 1))}` : 'default'),
    /** A skill that does not exist yet. */
    buildDraft() {
      const name = `new-${Date.now()}-${counter++}`;
      const content = buildSkill(counter).text.replace(/^name: .*/m, `name: ${name}`);
      return { name, content, path: `${temporaryPath}/${name}` };
    },
    /** A skill that may be changed or deleted. */
    async createSkill() {
      const draft = fixtures.buildDraft();
      await bench.createSkill(server, draft.path, draft.content);
      return draft;
    },
    async startRun() {
      const fixture = await fixtures.pickAgent();
      const { startRun } = await server.executeQuery(
        'mutation { startRun(input: {}) { id token } }',
        {},
        fixture,
      );
      return { ...fixture, ...startRun };
    },
    async createProposal() {
      const { name, content } = fixtures.buildDraft();
      const { proposeChange } = await server.executeQuery(
        'mutation ($input: ProposeChangeInput!) { proposeChange(input: $input) { id } }',
        { input: { action: 'CREATE', name, content } },
        await fixtures.pickAgent(),
      );
      return proposeChange;
    },
    /** Twenty new skills on disk. */
    writeSkills() {
      const newSkills = bench.generateSkills(20, {
        startIndex: skills + 20 * counter++,
        bodyBytes,
      });
      return { directory: bench.writeSkills(newSkills), path: fixtures.buildDraft().path };
    },
    createOutputDirectory: () => bench.createTemporaryDirectory(),
  };
  return fixtures;
}
