import { createContext, use } from 'react';
import type { OperationData } from '../../client/connection.ts';

export const VIEWER_QUERY = /* GraphQL */ `
  query { viewer { kind tenant actor userId isAdmin operations } }
`;

type Viewer = OperationData<typeof VIEWER_QUERY>['viewer'];

export const ViewerContext = createContext<Viewer | null>(null);

export function useViewer(): Viewer {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error('useViewer was called outside ViewerContext');
  return viewer;
}

/** Whether the viewer may perform `operation` on any node. The server authorizes each request. */
export function usePermission(operation: Viewer['operations'][number]): boolean {
  return useViewer().operations.includes(operation);
}
