import type { ContentStore } from '../storage/content-store.ts';
import type { Graph } from '../storage/graph.ts';
import type { NodeRepository } from '../storage/node-repository.ts';
import type { Revision } from '../storage/revision.ts';

/** Unfiltered access to one tenant. It must not be passed to the layers above authentication. */
export interface TenantContext {
  name: string;
  graph: Graph;
  revision: Revision;
  nodeRepository: NodeRepository;
  contentStore: ContentStore;
}
