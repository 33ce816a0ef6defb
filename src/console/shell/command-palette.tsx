import { Bot, FileText, Plus } from 'lucide-react';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useAgents } from '../agents/agent-options.ts';
import { createLabelFilter, Picker } from '../controls/picker.tsx';
import { useSkillSuggestions } from '../library/skill-suggestions.ts';
import { usePermission } from '../session/viewer.ts';
import { NAVIGATION_ITEMS } from './navigation-items.ts';
import { buildAgentUrl, buildSkillUrl } from './urls.ts';

const NEW_SKILL_ITEM = { label: 'New skill', href: '/new', icon: Plus };
const MAX_AGENT_OPTIONS = 5;

export function CommandPalette({ onClose }: { onClose(): void }) {
  const [searchText, setSearchText] = useState('');
  const skillQuery = useSkillSuggestions(searchText);
  const buildLinkOption = (href: string) => ({ id: href, onSelect: () => navigate(href) });
  const viewOptions = [...NAVIGATION_ITEMS, ...(usePermission('CREATE') ? [NEW_SKILL_ITEM] : [])]
    .map(({ label, icon, href }) => ({ label, icon, ...buildLinkOption(href) }))
    .filter(createLabelFilter(searchText));
  const agentOptions = useAgents()
    .map((agent) => ({
      label: agent.name,
      detail: agent.path,
      icon: Bot,
      ...buildLinkOption(buildAgentUrl(agent)),
    }))
    .filter(createLabelFilter(searchText))
    .slice(0, MAX_AGENT_OPTIONS);
  const skillOptions = (searchText.trim() ? skillQuery.skills : []).map((skill) => ({
    label: skill.name,
    detail: skill.description,
    icon: FileText,
    ...buildLinkOption(buildSkillUrl(skill)),
  }));
  return (
    <Picker
      title="Go to"
      placeholder="Go to a skill, an agent or a view…"
      searchText={searchText}
      onSearchTextChange={setSearchText}
      options={[...viewOptions, ...agentOptions, ...skillOptions]}
      query={skillQuery}
      onClose={onClose}
    />
  );
}
