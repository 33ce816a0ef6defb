export default [
  {
    name: 'proposals',
    callers: ['user'],
    // A proposal contains complete files, so it requires every field.
    requiredFields: ['description', 'body', 'note', 'files'],
    async read(caller, { skills }) {
      const query = `mutation ($name: String!) {
        proposeChange(input: { action: DELETE, name: $name }) {
          path content diff { patch } duplicates { skill { body } } reach { path }
        }
      }`;
      const output = await Promise.all(
        skills.map(({ path }) => caller.postGraphql(query, { name: path })),
      );
      return { paths: output.flatMap(({ data }) => data?.proposeChange.path ?? []), output };
    },
  },
];
