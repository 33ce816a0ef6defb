export const ORIGIN_LABELS = {
  AUTHORED: 'Authored',
  PACKAGE: 'Package',
  PLATFORM: 'Platform',
  PROMOTED: 'Promoted',
  LEARNED: 'Learned',
  AGENT_WRITTEN: 'Agent-written',
};

type Origin = keyof typeof ORIGIN_LABELS;

export function isOrigin(text: string): text is Origin {
  return Object.hasOwn(ORIGIN_LABELS, text);
}
