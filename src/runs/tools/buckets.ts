import type { Caller } from '../../access/caller.ts';
import type { VisibleNode } from '../../access/visible-node.ts';
import type { Grant } from '../../grants/grant.ts';
import { findNodes } from '../../library/list-nodes.ts';
import { DOCUMENT } from '../../model/node.ts';
import type { RunNotice } from '../../model/run-record.ts';
import type { SkillDirectives } from '../skill-directives.ts';

const MAX_TOOL_NAME_LENGTH = 64;

export interface DocumentBucket {
  name: string;
  toolName: string;
  documents: VisibleNode[];
}

/** Keyed by the array of visible nodes, which a write replaces, and then by bucket name. */
const DOCUMENT_CACHE = new WeakMap<readonly VisibleNode[], Map<string, VisibleNode[]>>();

/** Returns the buckets of `skills` that the caller's roles can read, and a notice for each other. */
export async function resolveBuckets(
  caller: Caller,
  skills: SkillDirectives[],
  grant: Grant,
): Promise<{ buckets: DocumentBucket[]; notices: RunNotice[] }> {
  const usedToolNames = grant.inputs.tools.flatMap((tool) => (tool.inputSchema ? tool.name : []));
  const buckets: DocumentBucket[] = [];
  const notices: RunNotice[] = [];
  for (const { skill, bucketNames } of skills) {
    const addNotice = (cause: string, hint: string) =>
      notices.push({
        skill,
        message: `the rag of ${skill.name} is ignored because ${cause}; ${hint}`,
      });
    for (const name of bucketNames) {
      if (buckets.some((bucket) => bucket.name === name)) continue;
      const toolName = `rag_${name.replace(/\W/gu, '_')}`.slice(0, MAX_TOOL_NAME_LENGTH);
      const documents = await listBucketDocuments(caller, name);
      if (documents.length === 0) {
        const cause = `/buckets/${name} has no document that the agent may read`;
        addNotice(cause, 'import documents there, or give the agent a role that reads them');
      } else if (usedToolNames.includes(toolName)) {
        addNotice(`another tool is named ${toolName}`, 'rename the bucket or that tool');
      } else {
        buckets.push({ name, toolName, documents });
        usedToolNames.push(toolName);
      }
    }
  }
  return { buckets, notices };
}

/** Returns the same array until the next write, because search caches by its identity. */
async function listBucketDocuments(caller: Caller, name: string): Promise<VisibleNode[]> {
  const reader = caller.withoutGrantScope();
  const nodes = await reader.listVisibleNodes();
  const documentsByBucket = DOCUMENT_CACHE.getOrInsertComputed(nodes, () => new Map());
  const documents =
    documentsByBucket.get(name) ??
    (await findNodes(reader, {
      under: `functions:/buckets/${name}`,
      nodeType: DOCUMENT,
      where: ({ enabled }) => enabled,
    }));
  if (documents.length > 0) documentsByBucket.set(name, documents);
  return documents;
}
