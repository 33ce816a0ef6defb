import { SearchX } from 'lucide-react';
import { LinkButton } from '../controls/button.tsx';
import { Page } from '../controls/page.tsx';
import { EmptyState } from '../controls/status.tsx';

export function NotFound({ resourceName }: { resourceName: string }) {
  const libraryLink = <LinkButton href="/">Go to the library</LinkButton>;
  return (
    <Page title="Not found">
      <EmptyState icon={SearchX} title={`There is no such ${resourceName}`} actions={libraryLink}>
        It may have been moved or deleted, or your roles may not let you read it.
      </EmptyState>
    </Page>
  );
}
