import { readdirSync } from 'node:fs';
import { Skillgraph } from '../../../src/client/index.ts';
import { connectMcp, publishTestFeed } from '../../delivery/support.ts';
import { createTemporaryDirectory, readFileTree } from '../../support/file-trees.ts';

const AGENT_CALLERS = ['agent', 'run'];
const ALL_FIELDS = ['description', 'body', 'note', 'files'];

const listSkillNames = ({ skills }) => [...new Set(skills.map(({ name }) => name))];
const catchErrorMessage = (promise) => promise.catch(({ message }) => ({ errorMessage: message }));

async function withMcpClient(caller, callback) {
  const connection = await connectMcp(caller);
  return callback(connection).finally(() => connection.client.close());
}

export default [
  {
    name: 'the Skills extension of MCP',
    callers: AGENT_CALLERS,
    returnedFields: ALL_FIELDS,
    read: (caller, fixture) =>
      withMcpClient(caller, async ({ client, skills }) => {
        const listing = await skills.list();
        const uris = listSkillNames(fixture).flatMap((name) =>
          ['SKILL.md', fixture.file].map((path) => `skill://${name}/${path}`),
        );
        const files = await Promise.all(
          uris.map((uri) => catchErrorMessage(client.readResource({ uri }))),
        );
        return {
          names: listing.skills.map(({ frontmatter }) => frontmatter.name),
          output: [listing, files, await client.listResources(), client.getInstructions()],
        };
      }),
  },
  {
    name: 'the tools and prompts of MCP',
    callers: AGENT_CALLERS,
    returnedFields: ['description', 'body'],
    read: (caller, fixture) =>
      withMcpClient(caller, async ({ client }) => {
        const names = listSkillNames(fixture);
        const callTool = (name, input) =>
          catchErrorMessage(client.callTool({ name, arguments: input }));
        const loadResults = await Promise.all(
          names.map((name) => callTool('load-skill', { name })),
        );
        const otherResults = await Promise.all([
          client.listPrompts(),
          callTool('list_skills', {}),
          callTool('search-skills', { query: fixture.sharedWord }),
          ...names.map((name) => catchErrorMessage(client.getPrompt({ name }))),
        ]);
        return {
          names: names.filter((_, index) => loadResults[index].isError === false),
          output: [loadResults, otherResults],
        };
      }),
  },
  {
    name: 'the install feed',
    callers: ['agent'],
    returnedFields: ALL_FIELDS,
    async read(caller, fixture) {
      const { grant } = await caller.executeQuery('{ grant { agent { path } } }');
      const { base } = await publishTestFeed(fixture.admin, { agent: grant.agent.path });
      const index = await (await fetch(`${base}index.json`)).json();
      // The zips are not compressed, so their words can be read as text.
      const paths = listSkillNames(fixture).flatMap((name) => [`${name}.zip`, `${name}/SKILL.md`]);
      const files = await Promise.all(paths.map(async (path) => (await fetch(base + path)).text()));
      return { names: index.skills.map(({ name }) => name), output: [index, files] };
    },
  },
  {
    name: 'pull',
    callers: AGENT_CALLERS,
    returnedFields: ALL_FIELDS,
    async read({ url, token }) {
      const directory = createTemporaryDirectory();
      await new Skillgraph({ url, token }).pull(directory);
      const names = readdirSync(directory).filter((name) => !name.startsWith('.'));
      return { names, output: readFileTree(directory) };
    },
  },
  {
    name: 'the client library',
    returnedFields: ['description', 'body', 'note'],
    async read(caller, { skills, sharedWord }) {
      const library = new Skillgraph(caller);
      const [listedSkills, ...otherResults] = await Promise.all([
        library.list(),
        library.search(sharedWord),
        ...skills.map(({ path }) => library.get(path)),
      ]);
      return { paths: listedSkills.map(({ path }) => path), output: [listedSkills, otherResults] };
    },
  },
];
