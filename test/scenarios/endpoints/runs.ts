import { createRunClient, fetchRunRecord, getNames } from '../../runs/support.ts';

const AGENT_CALLERS = ['agent', 'run'];
const listSkillNames = ({ skills }) => [...new Set(getNames(skills))];

/** Runs a turn in the caller's own run, or in a new run of its agent. */
async function runTurn(caller, message) {
  const { run } = await caller.executeQuery('{ run { id } }');
  if (run)
    return {
      id: run.id,
      runClient: caller,
      ...(await createRunClient(caller).continueRun(message)),
    };
  const { startRun } = await caller.executeQuery(
    'mutation ($message: String) { startRun(input: { message: $message }) { id token prompt notices } }',
    { message },
  );
  return { ...startRun, runClient: caller.withToken(startRun.token) };
}

export default [
  {
    name: "a run's prompt and record",
    callers: AGENT_CALLERS,
    returnedFields: ['description'],
    async read(caller, { sharedWord }) {
      const { id, runClient, prompt, notices } = await runTurn(caller, sharedWord);
      const { turns } = await fetchRunRecord(runClient, id);
      const { listed, skills } = turns.at(-1);
      return { names: getNames([...listed, ...skills]), output: [prompt, notices, turns] };
    },
  },
  {
    name: 'slash invocation',
    callers: ['agent'],
    returnedFields: ['body'],
    async read(caller, fixture) {
      const query =
        'query ($message: String) { previewRun(input: { message: $message }) { prompt skills { name } } }';
      const output = await Promise.all(
        listSkillNames(fixture).map((name) => caller.executeQuery(query, { message: `/${name}` })),
      );
      return { names: output.flatMap(({ previewRun }) => getNames(previewRun.skills)), output };
    },
  },
  {
    name: 'the tools that list and search',
    callers: AGENT_CALLERS,
    returnedFields: ['description'],
    async read(caller, { sharedWord }) {
      const { callTool } = createRunClient(caller);
      const output = [
        await callTool('list_skills'),
        await callTool('search-skills', { query: sharedWord }),
      ];
      return { names: [...new Set(getNames(output.flat()))], output };
    },
  },
  {
    name: 'the tools that load and read',
    callers: AGENT_CALLERS,
    returnedFields: ['description', 'body', 'files'],
    async read(caller, fixture) {
      const { callTool } = createRunClient(caller);
      const output = await Promise.all(
        listSkillNames(fixture).flatMap((name) => [
          callTool('load-skill', { name }),
          callTool('read-skill-file', { name, path: fixture.file }),
        ]),
      );
      return { names: [...new Set(getNames(output.filter(({ success }) => success)))], output };
    },
  },
];
