import { createHash } from 'node:crypto';
import { upsertNodes } from '../../src/library/upsert-nodes.ts';
import { ACCESS_WORKSPACE, getLastSegment } from '../../src/model/address.ts';
import { buildDraft } from '../../src/model/build-draft.ts';
import { createFileRef } from '../../src/model/draft.ts';
import { AGENT, BUNDLE, GROUP, ROLE, SKILL, USER } from '../../src/model/node.ts';

export const SHARED_WORD = 'procedure';
export const SUPPORT_FILE_PATH = 'references/notes.md';
const FIELDS = ['description', 'body', 'note', 'files'];

/** Returns a unique word that stemming does not change. */
function buildUniqueWord(path, field) {
  const bytes = createHash('sha256').update(`${path} ${field}`).digest().subarray(0, 5);
  return `${[...bytes].map((byte) => 'bdfgkmnp'[byte % 8] + 'aiou'[byte >> 6]).join('')}k`;
}

export function buildSkillFixture(path, properties) {
  const words = Object.fromEntries(FIELDS.map((field) => [field, buildUniqueWord(path, field)]));
  return { path, name: properties?.name ?? getLastSegment(path), words };
}

function buildSkillDraft(path, properties, edition) {
  const { words } = buildSkillFixture(path, properties);
  const notes = Buffer.from(`Notes on ${words.files}, edition ${edition}.\n`);
  const { draft, definitionBytes } = buildDraft(`functions:${path}`, SKILL, {
    properties: {
      description: `The ${SHARED_WORD} for ${words.description}`,
      note: `${words.note} ${edition}`,
      ...properties,
    },
    body: `Follow ${words.body}, edition ${edition}.`,
  });
  draft.files.push(createFileRef(SUPPORT_FILE_PATH, notes));
  return { draft, contents: [definitionBytes, notes] };
}

function buildNodeDrafts(nodeType, buildAddress, nodes = {}) {
  return Object.entries(nodes).map(([key, properties]) => {
    const { draft, definitionBytes } = buildDraft(buildAddress(key), nodeType, {
      properties: properties ?? {},
    });
    return { draft, contents: [definitionBytes] };
  });
}

/** Stores a scenario's nodes as `admin`. Each skill gets two versions, so that it has a history. */
export async function seedScenario(admin, scenario) {
  const skills = Object.entries(scenario.skills ?? {});
  const buildFunctionsAddress = (path) => `functions:${path}`;
  const createAccessAddressBuilder = (folder) => (id) => `${ACCESS_WORKSPACE}:/${folder}/${id}`;
  const batches = [
    skills.map(([path, properties]) =>
      buildSkillDraft(path, scenario.earlierSkills?.[path] ?? properties, 'one'),
    ),
    [
      ...skills.map(([path, properties]) => buildSkillDraft(path, properties, 'two')),
      ...buildNodeDrafts(AGENT, buildFunctionsAddress, scenario.agents),
      ...buildNodeDrafts(BUNDLE, buildFunctionsAddress, scenario.bundles),
      ...Object.entries(scenario.nodes ?? {}).flatMap(([path, { type, ...properties }]) =>
        buildNodeDrafts(type, buildFunctionsAddress, { [path]: properties }),
      ),
      ...buildNodeDrafts(ROLE, createAccessAddressBuilder('roles'), scenario.roles),
      ...buildNodeDrafts(GROUP, createAccessAddressBuilder('groups'), scenario.groups),
      ...buildNodeDrafts(USER, createAccessAddressBuilder('users'), scenario.users),
    ],
  ];
  const caller = await admin.authenticateCaller();
  await caller.storeBlobs(batches.flat().flatMap(({ contents }) => contents));
  await caller.runWrite(async (writer) => {
    for (const batch of batches) {
      const drafts = batch.map(({ draft }) => draft);
      for (const { error } of await upsertNodes(writer, drafts)) if (error) throw error;
    }
  });
  return {
    admin,
    sharedWord: SHARED_WORD,
    file: SUPPORT_FILE_PATH,
    skills: skills.map(([path, properties]) => buildSkillFixture(path, properties)),
  };
}

export function getCallerKind({ agent, user }) {
  if (agent && user) return 'run';
  return agent ? 'agent' : 'user';
}

/** Returns a client for `user`, for `agent`, or with both for a run of the agent for the user. */
export async function createCallerClient(admin, { agent, user }) {
  if (getCallerKind({ agent, user }) !== 'run') return admin.issueToken({ agent, user });
  const { startRun } = await admin.executeQuery(
    'mutation ($agent: String, $user: String) { startRun(input: { agent: $agent, user: $user }) { token } }',
    { agent, user },
  );
  return admin.withToken(startRun.token);
}
