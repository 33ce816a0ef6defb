import { fetchExport } from '../../packages/support.ts';

export default [
  {
    name: 'export',
    async read(caller, { skills }) {
      const output = await (await fetchExport(caller, { path: '/' })).text();
      // The export lists a skill with hidden fields as withheld, and sends none of its files.
      const isNamed = ({ path }) =>
        output.includes(`"path":"${path.slice(1)}/SKILL.md"`) ||
        output.includes(`"withheld","path":"${path}"`);
      return { paths: skills.filter(isNamed).map(({ path }) => path), output };
    },
  },
];
