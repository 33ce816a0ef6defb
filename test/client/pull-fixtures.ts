import { buildSkillText } from '../support/file-trees.ts';

export const MANIFEST_FILE = '.skillgraph-pull.json';
export const INITIAL_FILES = {
  'a/SKILL.md': buildSkillText('a'),
  'a/x.txt': 'x',
  'b/SKILL.md': buildSkillText('b'),
};
