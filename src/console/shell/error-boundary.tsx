import { CircleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { getErrorMessage } from '../../common/errors.ts';
import { Button } from '../controls/button.tsx';
import { EmptyState } from '../controls/status.tsx';
import { formatSentence } from '../text/format.ts';

/** Keeps the shell mounted when a view throws, for example when its chunk cannot be fetched. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { message: getErrorMessage(error) };
  }

  override render() {
    if (this.state.message === undefined) return this.props.children;
    const reloadButton = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <EmptyState icon={CircleAlert} title="This view could not be shown" actions={reloadButton}>
        {formatSentence(this.state.message)}
      </EmptyState>
    );
  }
}
