const SEARCH = `query ($query: String!) {
  searchSkills(query: $query, first: 50, mode: FULLTEXT) { snippet skill { path } }
}`;

/** Searches for each skill's word in `field`, which must match only where that field is visible. */
function createSearchEndpoint(field) {
  return {
    name: `search in the ${field}`,
    requiredFields: [field],
    async read(caller, { skills }) {
      const query = skills.map(({ words }) => words[field]).join(' ');
      const output = await caller.executeQuery(SEARCH, { query });
      return { paths: output.searchSkills.map(({ skill }) => skill.path), output };
    },
  };
}

export default [createSearchEndpoint('description'), createSearchEndpoint('body')];
