import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Caller } from '../../access/caller.ts';
import type { SkillLoader } from '../../delivery/skill-loader.ts';
import type { Grant } from '../../grants/grant.ts';
import type { ToolExecutor } from '../../runs/tools/tool-executor.ts';
import { formatClientError } from '../error-response.ts';

const MIN_PAGE_SIZE = 200;
/** The official client stops a listing after 64 pages. */
const MAX_PAGE_COUNT = 60;

export interface McpRequestContext {
  skillLoader: SkillLoader;
  toolExecutor: ToolExecutor;
  caller: Caller;
  /** Null if the credential belongs to no agent. */
  grant: Grant | null;
}

/**
 * Converts errors to protocol errors, because the SDK would send an internal message to the host.
 */
export function wrapMcpHandler<Input extends unknown[], Output>(
  handler: (...input: Input) => Promise<Output>,
): (...input: Input) => Promise<Output> {
  return (...input) =>
    handler(...input).catch((error) => {
      if (error instanceof ProtocolError) throw error;
      const { message, extensions } = formatClientError(error);
      const isInvalidInput = ['BAD_INPUT', 'NOT_FOUND', 'LIMIT_EXCEEDED'].includes(extensions.code);
      const code = isInvalidInput
        ? ProtocolErrorCode.InvalidParams
        : ProtocolErrorCode.InternalError;
      throw new ProtocolError(code, message, extensions);
    });
}

/** Returns one page. The cursor is a name, so a write between pages cannot repeat an item. */
export function paginateByName<Item extends { name: string }>(
  sortedItems: Item[],
  cursor: string | undefined,
): { items: Item[]; nextCursor?: string } {
  const after = cursor === undefined ? '' : /^after:(.+)$/.exec(cursor)?.[1];
  if (after === undefined) {
    const message = `cursor ${JSON.stringify(cursor?.slice(0, 80))} is not a nextCursor of this server; omit it to list from the start`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  const pageSize = Math.max(MIN_PAGE_SIZE, Math.ceil(sortedItems.length / MAX_PAGE_COUNT));
  const remainingItems = sortedItems.filter(({ name }) => name > after);
  const items = remainingItems.slice(0, pageSize);
  return remainingItems.length > pageSize
    ? { items, nextCursor: `after:${items.at(-1)?.name}` }
    : { items };
}
