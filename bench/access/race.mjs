// Races changes against readers on servers that share a database. The benchmark and the tests both
// use it. A server is an object with `executeQuery(query, variables, { token })`.

import { setTimeout as sleep } from 'node:timers/promises';

const LOAD = 'mutation ($name: String!) { loadSkill(name: $name) { success } }';
const CREATE = `mutation ($path: String!, $type: String!, $input: NodeInput!) {
  createNode(path: $path, nodeType: $type, input: $input) { id }
}`;
const CREATE_TOKEN =
  'mutation ($agent: String!) { createToken(input: { agent: $agent }) { id secret } }';
const SAVE_ROLE = 'mutation ($input: RoleInput!) { saveRole(input: $input) { roleId } }';

/** Each way to remove an agent's access to a skill, and to restore it if `isAllowed`. */
const CHANGES = {
  disabling: (server, { skill }, isAllowed) =>
    server.executeQuery(
      'mutation ($skill: String!, $isAllowed: Boolean!) { setSkillEnabled(path: $skill, enabled: $isAllowed) { id } }',
      { skill, isAllowed },
    ),
  ungranting: (server, { agent, skill }, isAllowed) =>
    server.executeQuery(
      `mutation ($agent: String!, $skill: String!) {
        ${isAllowed ? 'grantSkill' : 'ungrantSkill'}(agent: $agent, skill: $skill) { id }
      }`,
      { agent, skill },
    ),
  'role edits': (server, { name }, isAllowed) => {
    const permissions = [{ path: '/**', operations: ['read'], condition: String(isAllowed) }];
    return server.executeQuery(SAVE_ROLE, { input: { roleId: name, permissions } });
  },
  async 'token revocations'(server, lane, isAllowed) {
    if (isAllowed)
      lane.token = (await server.executeQuery(CREATE_TOKEN, { agent: lane.agent })).createToken;
    else
      await server.executeQuery('mutation ($id: ID!) { revokeToken(id: $id) { id } }', lane.token);
  },
};

/** A lane is one agent with one skill, one role and one token, subject to one `kind` of change. */
async function createLane(server, kind, name) {
  const lane = {
    kind,
    name,
    skill: `/race/${name}`,
    agent: `/race-agents/${name}`,
    isAllowed: true,
    changeNumber: 0,
  };
  await CHANGES['role edits'](server, lane, true);
  const skill = { properties: { description: 'A skill whose access changes' }, body: 'Text' };
  await server.executeQuery(CREATE, { path: lane.skill, type: 'raisin:Skill', input: skill });
  const agent = { properties: { skills: [lane.skill], roles: [name] } };
  await server.executeQuery(CREATE, { path: lane.agent, type: 'raisin:AIAgent', input: agent });
  await CHANGES['token revocations'](server, lane, true);
  return lane;
}

function canLoad(server, { name, token }) {
  return server.executeQuery(LOAD, { name }, { token: token.secret }).then(
    ({ loadSkill }) => loadSkill.success,
    (error) => (error.code === 'UNAUTHENTICATED' ? false : Promise.reject(error)),
  );
}

/**
 * Makes `changeCount` changes through `writers` round-robin, while `readers` are read continuously.
 * Returns `{ changeCount, verifiedCount, staleCount }` for each kind of change. A read is verified
 * if it began after an acknowledgement and ended before the lane's next change began.
 */
export async function runRace({
  writers,
  readers,
  changeCount,
  lanesPerKind = 1,
  prefix = 'lane',
}) {
  const kinds = Object.keys(CHANGES);
  const countsByKind = Object.fromEntries(
    kinds.map((kind) => [kind, { changeCount: 0, verifiedCount: 0, staleCount: 0 }]),
  );
  const lanes = await Promise.all(
    Array.from({ length: kinds.length * lanesPerKind }, (_, index) =>
      createLane(writers[0], kinds[index % kinds.length], `${prefix}-${index}`),
    ),
  );

  async function verifyRead(server, lane) {
    const { changeNumber, isAllowed, isChanging } = lane;
    const isLoaded = await canLoad(server, lane);
    if (isChanging || lane.changeNumber !== changeNumber) return;
    countsByKind[lane.kind].verifiedCount++;
    if (isLoaded !== isAllowed) countsByKind[lane.kind].staleCount++;
  }

  let remainingCount = changeCount;
  async function runChangeLoop(lane) {
    while (remainingCount > 0) {
      const isAllowed = !lane.isAllowed;
      // Creating a token only prepares the next revocation, so it does not count as a change.
      if (!(isAllowed && lane.kind === 'token revocations')) {
        remainingCount--;
        countsByKind[lane.kind].changeCount++;
      }
      Object.assign(lane, { isChanging: true, changeNumber: lane.changeNumber + 1 });
      await CHANGES[lane.kind](writers[(lane.changeNumber >> 1) % writers.length], lane, isAllowed);
      Object.assign(lane, { isChanging: false, isAllowed });
      await Promise.all(readers.map((server) => verifyRead(server, lane)));
    }
  }

  async function runReadLoop(server) {
    for (let laneIndex = 0; remainingCount > 0; laneIndex++) {
      await verifyRead(server, lanes[laneIndex % lanes.length]);
      await sleep(1);
    }
  }

  await Promise.all(lanes.flatMap((lane) => readers.map((server) => verifyRead(server, lane))));
  await Promise.all([...lanes.map(runChangeLoop), ...readers.map(runReadLoop)]).finally(() => {
    remainingCount = 0;
  });
  return countsByKind;
}
