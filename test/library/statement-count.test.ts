import { expect, test, vi } from 'vitest';
import { useServer } from '../support/server.ts';

const server = useServer();

test('the statement count of a list query does not grow with its row count', async () => {
  const countStatements = async (rowCount) => {
    const admin = await server.createTenant();
    for (let index = 0; index < rowCount; index++) {
      await admin.createSkill(`/s/s${index}`);
      await admin.createNode('raisin:AIAgent', `/agents/a${index}`, { skills: [`/s/s${index}`] });
    }
    const runStatementSpy = vi.spyOn(server.app.database, 'runStatement');
    const { skills } = await admin.executeQuery(`{
      skills(first: 20) { nodes { body content versions(first: 2) { body } usedBy { agents { path } } } }
      agents(first: 20) { nodes { references { node { path } } grant { index } } }
    }`);
    expect(skills.nodes).toHaveLength(rowCount);
    const names = runStatementSpy.mock.calls
      .map(([{ name }]) => name)
      .filter((name) => /^(nodes|versions)\//.test(name));
    runStatementSpy.mockRestore();
    return names.length;
  };
  expect(await countStatements(16)).toBeLessThanOrEqual((await countStatements(2)) + 2);
});
