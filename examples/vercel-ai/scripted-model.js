import { MockLanguageModelV4 } from 'ai/test';

const usage = { inputTokens: { total: 0 }, outputTokens: { total: 0 } };

/** A mock model for use without an API key. It loads the first skill in the index and quotes it. */
export const scriptedModel = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const loadedSkill = prompt.find(({ role }) => role === 'tool')?.content[0].output.value;
    const name = /\n## Skills\n.*\n- (\S+) — /.exec(prompt[0].content)?.[1];
    if (loadedSkill || !name) {
      const text = loadedSkill
        ? `Following ${loadedSkill.name}:\n\n${loadedSkill.body}`
        : 'No skill is listed.';
      return buildResponse('stop', { type: 'text', text });
    }
    const toolCall = { toolCallId: '1', toolName: 'load-skill', input: JSON.stringify({ name }) };
    return buildResponse('tool-calls', { type: 'tool-call', ...toolCall });
  },
});

function buildResponse(reason, part) {
  return { content: [part], finishReason: { unified: reason }, usage, warnings: [] };
}
