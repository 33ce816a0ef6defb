const AGENT_CALLERS = ['agent', 'run'];

export default [
  {
    name: 'the grant and its index',
    callers: AGENT_CALLERS,
    returnedFields: ['description'],
    async read(caller) {
      const output = await caller.executeQuery(
        `{ grant {
          index prompt skills { description skill { path } }
          excluded { detail skill { properties body } by { properties body } }
        } }`,
      );
      return { paths: output.grant.skills.map(({ skill }) => skill.path), output };
    },
  },
  {
    name: 'loadSkill',
    callers: AGENT_CALLERS,
    returnedFields: ['description', 'body'],
    async read(caller, { skills }) {
      const names = [...new Set(skills.map(({ name }) => name))];
      const output = await Promise.all(names.map((name) => caller.loadSkill(name)));
      return { names: names.filter((_, index) => output[index].success), output };
    },
  },
  {
    name: 'readSkillFile',
    callers: AGENT_CALLERS,
    requiredFields: ['files'],
    returnedFields: ['files'],
    async read(caller, { skills, file }) {
      const names = [...new Set(skills.map(({ name }) => name))];
      const query = `mutation ($name: String!, $file: String!) {
        notes: readSkillFile(name: $name, path: $file) { success file { text } }
        entry: readSkillFile(name: $name, path: "SKILL.md") { file { text } }
      }`;
      const output = await Promise.all(
        names.map((name) => caller.executeQuery(query, { name, file })),
      );
      return { names: names.filter((_, index) => output[index].notes.success), output };
    },
  },
  {
    name: "other agents' grants, exclusions, references and usedBy",
    callers: ['user'],
    async read(caller) {
      const output = await caller.executeQuery(
        `fragment Text on Node { path properties body }
        {
          agents(first: 20) { nodes {
            references { node { ...Text } }
            grant { index skills { skill { ...Text } } excluded { skill { ...Text } by { ...Text } } }
          } }
          skills(first: 20) { nodes { path usedBy { agents { grant { index } } bundles { ...Text } } } }
        }`,
      );
      return { paths: output.skills.nodes.map(({ path }) => path), output };
    },
  },
];
