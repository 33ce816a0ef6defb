import { upsertNodes } from '../../src/library/upsert-nodes.ts';

/** Customer support skills, as `[name, description, body]`. */
export const SUPPORT_SKILLS = [
  [
    'shipping-delay',
    'Apologise for a delayed delivery and give the customer a new arrival date.',
    'Look up the shipment with the carrier. Say why it is held up.',
  ],
  [
    'refund-reply',
    'Answer a customer who asks for a refund.',
    'Check the order date. Refunds are possible for thirty days, to the original card.',
  ],
  [
    'password-reset',
    'Help someone regain access to a locked account.',
    'Verify the email address, then send a reset link.',
  ],
  [
    'invoice-copy',
    'Send a copy of an invoice or correct its billing details.',
    'Find the invoice by number. Amend the VAT identifier if asked.',
  ],
  [
    'cancel-subscription',
    'End a subscription at the request of the subscriber.',
    'Confirm the plan and the last day of service.',
  ],
  [
    'bug-report',
    'Collect the steps to reproduce a software defect and file a ticket.',
    'Ask for the version, the browser and a screenshot.',
  ],
  [
    'meeting-notes',
    'Turn a meeting transcript into minutes with action items.',
    'List decisions first, then owners and dates.',
  ],
  [
    'sql-tuning',
    'Speed up a slow database query.',
    'Read the execution plan. Look for sequential scans, and add an index.',
  ],
];

/** Creates many nodes in one write, from `[path, properties, body]`. */
export async function seedNodes(admin, rows, nodeType = 'raisin:Skill') {
  const drafts = rows.map(([path, properties, body = '']) => ({
    workspace: 'functions',
    path,
    nodeType,
    properties: { name: path.split('/').at(-1), ...properties },
    body,
    entry: 'SKILL.md',
    files: [],
  }));
  const caller = await admin.authenticateCaller();
  await caller.runWrite((writer) => upsertNodes(writer, drafts));
}

export function seedSupportSkills(admin, parentPath = '/desk') {
  return seedNodes(
    admin,
    SUPPORT_SKILLS.map(([name, description, body]) => [
      `${parentPath}/${name}`,
      { description },
      body,
    ]),
  );
}

/** The default `count` exceeds the candidate limits, so that a search queries the index. */
export function seedFillerSkills(
  admin,
  count = 70,
  { parentPath = '/filler', body = 'Filler.', label = 'Lot' } = {},
) {
  return seedNodes(
    admin,
    Array.from({ length: count }, (_, index) => [
      `${parentPath}/f${index}`,
      { description: `${label} ${index}` },
      body,
    ]),
  );
}

export async function fetchSearchHits(client, query, options = {}) {
  const { searchSkills } = await client.executeQuery(
    `query ($query: String!, $first: Int! = 10, $mode: SearchMode! = HYBRID, $prefix: Boolean! = false, $under: String, $enabled: Boolean, $origin: Origin, $used: Boolean) {
      searchSkills(query: $query, first: $first, mode: $mode, prefix: $prefix, under: $under, enabled: $enabled, origin: $origin, used: $used) {
        score snippet skill { name path description }
      }
    }`,
    { query, ...options },
  );
  return searchSkills;
}

export async function fetchSearchHitNames(client, query, options) {
  return (await fetchSearchHits(client, query, options)).map(({ skill }) => skill.name);
}

export async function fetchSkillMatches(client, message, options = {}) {
  const { matchSkills } = await client.executeQuery(
    `query ($message: String!, $surface: String, $agent: String, $among: [String!], $threshold: Float) {
      matchSkills(message: $message, surface: $surface, agent: $agent, among: $among, threshold: $threshold) {
        score skill { name }
      }
    }`,
    { message, ...options },
  );
  return matchSkills;
}

export async function fetchMatchedSkillNames(client, message, options) {
  return (await fetchSkillMatches(client, message, options)).map(({ skill }) => skill.name);
}

export async function fetchSearchStatus(client) {
  return (
    await client.executeQuery('{ searchStatus { semantic model reason skills pendingEmbeddings } }')
  ).searchStatus;
}

export async function updateLatestSkillVersion(admin, path, input) {
  const { skill } = await admin.executeQuery(
    'query ($path: String!) { skill(path: $path) { version } }',
    {
      path,
    },
  );
  await admin.executeQuery(
    `mutation ($path: String!, $version: Int!, $input: NodeInput!) {
      updateNode(path: $path, baseVersion: $version, input: $input) { path }
    }`,
    { path, version: skill.version, input },
  );
}

/** Creates a user whose only role grants `read` with each of `permissions`. */
export async function createReadOnlyUser(admin, id, ...permissions) {
  await admin.createRole(
    id,
    permissions.map((permission) => ({ operations: ['read'], ...permission })),
  );
  return admin.createUser(id, { roles: [id] });
}

/** Inputs without terms, on which search and matching must not fail. */
export const EDGE_CASE_TEXTS = [
  '',
  '   ',
  'the of and',
  '?!*:()[]{}^"~\\/',
  '🙂🎉',
  '\u0000',
  '\ud83d',
];
