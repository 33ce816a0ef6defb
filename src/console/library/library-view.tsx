import { Library, Plus, Search, SearchX, Upload } from 'lucide-react';
import { type KeyboardEvent, useRef, useState } from 'react';
import { Button, LinkButton } from '../controls/button.tsx';
import { useShortcut } from '../controls/hooks.ts';
import { FilterMenu } from '../controls/menu.tsx';
import { Page } from '../controls/page.tsx';
import { EmptyState, QueryResult } from '../controls/status.tsx';
import { DropZone } from '../import/drop-zone.tsx';
import type { FileSelection } from '../import/file-selection.ts';
import { ImportDialog } from '../import/import-dialog.tsx';
import { usePermission } from '../session/viewer.ts';
import { useSearchParams } from '../shell/urls.ts';
import { formatCount } from '../text/format.ts';
import { DeletedList } from './deleted-list.tsx';
import { FolderFilter } from './folder-filter.tsx';
import { MAX_SEARCH_RESULTS, useLibraryQuery } from './library-query.ts';
import { ORIGIN_LABELS } from './origin.ts';
import { SearchStatus } from './search-status.tsx';
import { SkillList } from './skill-list.tsx';

const STATE_LABELS = { '': 'Any state', on: 'Enabled', off: 'Disabled', deleted: 'Deleted' };
const EMPTY_FILTERS = { q: '', origin: '', folder: '', state: '', unused: '' };

export function LibraryView() {
  const [params, updateParams] = useSearchParams();
  const { q: searchText = '', origin = '', folder = '', state = '', unused = '' } = params;
  const query = useLibraryQuery(params);
  const canCreate = usePermission('CREATE');
  const [importDialog, setImportDialog] = useState<{ selection?: FileSelection }>();
  const searchInputRef = useRef<HTMLInputElement>(null);
  useShortcut('/', () => searchInputRef.current?.select());

  const actions = canCreate && (
    <>
      <Button icon={Upload} onClick={() => setImportDialog({})}>
        Import
      </Button>
      <LinkButton href="/new" variant="primary" icon={Plus}>
        New skill
      </LinkButton>
    </>
  );
  const resultCount = state !== 'deleted' && (
    <output className="muted small truncate">
      {formatResultCount(query.totalCount, searchText)}
    </output>
  );
  const emptyState =
    searchText || origin || folder || state || unused ? (
      <EmptyState
        icon={SearchX}
        title="No skill matches"
        actions={
          <Button onClick={() => updateParams(EMPTY_FILTERS)}>Clear search and filters</Button>
        }
      >
        Try other words, or fewer filters.
      </EmptyState>
    ) : (
      <EmptyState icon={Library} title="No skills yet">
        {canCreate
          ? 'Drop a directory or an archive of SKILL.md files here, or write the first one.'
          : 'Your roles do not let you read any skill.'}
      </EmptyState>
    );

  return (
    <Page title="Library" titleSuffix={resultCount} actions={actions} fullHeight>
      <DropZone enabled={canCreate} onDrop={(selection) => setImportDialog({ selection })}>
        <search
          className="library"
          data-result-query={query.resolvedSearchText}
          onKeyDown={handleListKeyDown}
        >
          <div className="toolbar">
            <label className="search-box">
              <Search />
              <input
                ref={searchInputRef}
                type="search"
                className="input"
                aria-label="Search skills"
                placeholder="Search by name, or describe the task"
                maxLength={1000}
                value={searchText}
                onChange={(event) => updateParams({ q: event.target.value })}
              />
              {!searchText && <kbd className="wide-only">/</kbd>}
            </label>
            <FilterMenu
              label="Origin"
              value={origin}
              options={{ '': 'Any origin', ...ORIGIN_LABELS }}
              onValueChange={(value) => updateParams({ origin: value })}
            />
            <FolderFilter
              value={folder}
              onValueChange={(value) => updateParams({ folder: value })}
            />
            <FilterMenu
              label="State"
              value={state}
              options={STATE_LABELS}
              onValueChange={(value) => updateParams({ state: value })}
            />
            <button
              type="button"
              className="chip"
              data-active={unused !== ''}
              aria-pressed={unused !== ''}
              onClick={() => updateParams({ unused: unused ? '' : 1 })}
            >
              Never used
            </button>
          </div>
          {state === 'deleted' ? (
            <DeletedList under={folder || '/'} searchText={searchText} />
          ) : (
            <QueryResult query={query}>
              {(rows) =>
                rows.length === 0 ? (
                  emptyState
                ) : (
                  <SkillList rows={rows} query={query} listKey={location.search} />
                )
              }
            </QueryResult>
          )}
          <SearchStatus />
        </search>
      </DropZone>
      {importDialog && (
        <ImportDialog
          selection={importDialog.selection}
          onSelect={(selection) => setImportDialog({ selection })}
          onClose={() => setImportDialog(undefined)}
        />
      )}
    </Page>
  );
}

function formatResultCount(totalCount: number | undefined, searchText: string): string {
  if (totalCount === undefined) return '';
  if (!searchText.trim()) return formatCount(totalCount, 'skill');
  return totalCount === MAX_SEARCH_RESULTS
    ? `Best ${totalCount} results`
    : formatCount(totalCount, 'result');
}

/** Moves focus between the search input and the rows. Enter in the input opens the first result. */
function handleListKeyDown(event: KeyboardEvent<HTMLElement>): void {
  const focusTargets = [
    ...event.currentTarget.querySelectorAll<HTMLElement>('[type=search], .skill-row'),
  ];
  const index = event.target instanceof HTMLElement ? focusTargets.indexOf(event.target) : -1;
  if (index === -1 || event.nativeEvent.isComposing) return;
  if (event.key === 'Enter' && index === 0 && event.currentTarget.dataset.resultQuery)
    focusTargets[1]?.click();
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  focusTargets[index + (event.key === 'ArrowDown' ? 1 : -1)]?.focus();
}
