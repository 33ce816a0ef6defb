import { Trash2 } from 'lucide-react';
import { useGraphqlMutation, useGraphqlQuery } from '../api/queries.ts';
import { Button } from '../controls/button.tsx';
import { List, ScrollArea } from '../controls/page.tsx';
import { EmptyState, QueryResult } from '../controls/status.tsx';
import { showToast } from '../controls/toast.tsx';
import { usePermission } from '../session/viewer.ts';
import { RelativeTime } from '../text/relative-time.tsx';

const DELETED_NODES_QUERY = /* GraphQL */ `
  query ($under: String!) { deletedNodes(under: $under, first: 200) { path workspace name deletedAt } }
`;

const UNDELETE_MUTATION = /* GraphQL */ `
  mutation ($path: String!, $workspace: String) { undeleteNode(path: $path, workspace: $workspace) { path } }
`;

export function useUndelete() {
  return useGraphqlMutation(UNDELETE_MUTATION, {
    onSuccess: (_, { path }) => showToast(`Restored ${path}`),
  });
}

export function DeletedList({ under, searchText }: { under: string; searchText: string }) {
  const undeleteMutation = useUndelete();
  const canRestore = usePermission('CREATE');
  return (
    <QueryResult query={useGraphqlQuery(DELETED_NODES_QUERY, { under })}>
      {({ deletedNodes }) =>
        deletedNodes.length === 0 ? (
          <EmptyState icon={Trash2} title="Nothing has been deleted">
            Deleted skills are listed here and can be restored with their history.
          </EmptyState>
        ) : (
          <ScrollArea className="page-body">
            <div className="content">
              <List emptyText="No deleted path matches the search.">
                {deletedNodes
                  .filter(({ path }) => path.includes(searchText.trim()))
                  .map(({ path, workspace, deletedAt }) => (
                    <li key={path + deletedAt}>
                      <Trash2 />
                      <span className="grow truncate strong">{path}</span>
                      <span className="muted">
                        <RelativeTime timestamp={deletedAt} />
                      </span>
                      {canRestore && (
                        <Button onClick={() => undeleteMutation.mutate({ path, workspace })}>
                          Restore
                        </Button>
                      )}
                    </li>
                  ))}
              </List>
            </div>
          </ScrollArea>
        )
      }
    </QueryResult>
  );
}
