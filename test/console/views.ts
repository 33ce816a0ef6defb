import { LONG_SKILL_NAME } from './seed.ts';

const createButtonClick = (name) => (page) =>
  page.getByRole('button', { name, exact: true }).click();

/** For each view: its URL, the text expected once it has loaded, and an optional dialog opener. */
export const buildViewCases = ({ runId, proposalId }) => ({
  library: ['/', 'markup'],
  'no results': ['/?q=zzzz&origin=LEARNED', 'No skill matches'],
  import: ['/?folder=/skills', 'Choose directory', createButtonClick('Import')],
  palette: ['/?folder=/skills', '/agents/awkward', (page) => page.keyboard.press('Control+k')],
  skill: ['/skill/skills/refund-reply', 'Similar skills'],
  'large skill': [`/skill/awkward/${LONG_SKILL_NAME}`, 'Similar skills'],
  files: ['/skill/skills/refund-reply?tab=files&file=references/policy.md', 'Definition'],
  versions: ['/skill/library/support/lost-parcel?tab=versions', 'Wait three days'],
  usage: ['/skill/skills/refund-reply?tab=usage', 'By agent'],
  editor: ['/edit/library/support/lost-parcel', 'Instructions'],
  agents: ['/agents', 'Support desk'],
  agent: ['/agent/agents/support', 'In step draft-reply'],
  'awkward agent': ['/agent/agents/awkward', 'Excluded'],
  proposals: ['/proposals', 'Add exchange-item'],
  proposal: [`/proposals/${proposalId}`, 'U+200B'],
  runs: ['/runs', 'View context'],
  run: [`/runs/${runId}`, 'Listed in the index'],
  tokens: ['/access', 'Active'],
  users: ['/access/users', 'Roles', createButtonClick('New user')],
  'access explanation': [
    '/access/why?who=/agents/support&path=/library/finance/payroll-export',
    'Denied:',
  ],
  audit: ['/access/audit', 'Details'],
  explorer: ['/explorer?type=Grant', 'danglingTools'],
});

export async function openView(page, [url, expectedText, openDialog]) {
  const waitForLoad = () =>
    page.waitForFunction(
      () => document.querySelector('h1') && !document.querySelector('[aria-busy]'),
    );
  await page.goto(url);
  await waitForLoad();
  await openDialog?.(page);
  await page.getByText(expectedText).filter({ visible: true }).first().waitFor();
  await waitForLoad();
}
