import type { VisibleRun } from '../../runs/run-history.ts';

/** The request is at the start of a message. The rest is usually pasted content. */
const MAX_MESSAGE_LENGTH = 300;
const MAX_TOOL_CALLS = 60;

/** Tools that find, read or manage skills are not steps of a procedure. */
const SKILL_TOOL_PATTERN =
  /(^|__)(load.skill|read.skill.file|search.skills|list.skills|activate.skill|skill.manage)$/;
/** A tool name is copied verbatim into a skill, so its syntax is restricted. */
const TOOL_NAME_PATTERN = /^\w[\w.:/-]{0,127}$/;

/** The fields of a successful run that promotion uses. */
export interface RunSample {
  id: string;
  agentId: string;
  user?: string;
  message: string;
  tools: string[];
}

/** Returns undefined if `run` has no message or no tool call. */
export function createRunSample(run: VisibleRun): RunSample | undefined {
  const tools = run.toolSequence
    .filter((tool) => TOOL_NAME_PATTERN.test(tool) && !SKILL_TOOL_PATTERN.test(tool))
    .filter((tool, index, sequence) => tool !== sequence[index - 1])
    .slice(0, MAX_TOOL_CALLS);
  const fullMessage = run.message?.trim() ?? '';
  if (tools.length === 0 || fullMessage === '') return undefined;
  // A string slice retains the whole message in memory, so it is copied through a buffer.
  const message =
    fullMessage.length <= MAX_MESSAGE_LENGTH
      ? fullMessage
      : Buffer.from(fullMessage.slice(0, MAX_MESSAGE_LENGTH).replace(/\s\S*$/, '')).toString();
  return { id: run.id, agentId: run.agentId, user: run.user, message, tools };
}
