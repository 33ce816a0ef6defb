const getPaths = (nodes) => nodes.map((node) => node.path);

/**
 * Sends `query` for every skill, hidden or not, and returns the paths that satisfy `isReturned`.
 */
function createProbeEndpoint(query, isReturned) {
  return async (caller, { skills, file }) => {
    const output = await Promise.all(
      skills.map(({ path }) => caller.postGraphql(query, { path, file })),
    );
    return { paths: getPaths(skills.filter((_, index) => isReturned(output[index].data))), output };
  };
}

export default [
  {
    name: 'a list and its count',
    returnedFields: ['description', 'body', 'note'],
    async read(caller) {
      const output = await caller.executeQuery(
        '{ skills(first: 100) { totalCount nodes { path description properties body content } } }',
      );
      const { totalCount, nodes } = output.skills;
      return {
        paths: Array.from({ length: totalCount }, (_, index) => nodes[index]?.path),
        output,
      };
    },
  },
  {
    name: 'a list by cursor',
    async read(caller) {
      const output = [];
      for (let after = null, hasNextPage = true; hasNextPage;) {
        const { nodes: page } = await caller.executeQuery(
          `query ($after: String) {
            nodes(nodeType: "raisin:Skill", first: 2, after: $after) {
              nodes { path properties } pageInfo { hasNextPage endCursor }
            }
          }`,
          { after },
        );
        output.push(...page.nodes);
        ({ hasNextPage, endCursor: after } = page.pageInfo);
      }
      return { paths: getPaths(output), output };
    },
  },
  {
    name: 'a skill by path',
    returnedFields: ['description', 'body', 'note'],
    read: createProbeEndpoint(
      'query ($path: String!) { skill(path: $path) { description properties body content } }',
      (data) => data.skill,
    ),
  },
  {
    name: 'files',
    requiredFields: ['files'],
    returnedFields: ['files'],
    read: createProbeEndpoint(
      `query ($path: String!, $file: String!) {
        skill(path: $path) {
          file(path: $file) { text }
          entry: file(path: "SKILL.md") { text }
          old: file(path: "SKILL.md", version: 1) { text }
        }
      }`,
      (data) => data.skill?.file,
    ),
  },
  {
    name: 'versions and diffs',
    callers: ['user'],
    returnedFields: ['description', 'body', 'note', 'files'],
    read: createProbeEndpoint(
      `query ($path: String!) {
        skill(path: $path) { versions { properties body } diff(from: 1) { patch } }
      }`,
      (data) => data.skill?.versions.length === 2,
    ),
  },
  {
    name: 'the audit log',
    callers: ['user'],
    async read(caller, { skills }) {
      const output = await caller.executeQuery(
        '{ auditEvents(action: "update", first: 100) { nodes { path detail } } }',
      );
      const paths = getPaths(output.auditEvents.nodes);
      return { paths: paths.filter((path) => getPaths(skills).includes(path)), output };
    },
  },
];
