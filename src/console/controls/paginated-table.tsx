import type { ReactNode } from 'react';
import type { PaginatedQuery } from '../api/queries.ts';
import { LoadMore } from './load-more.tsx';
import { QueryResult } from './status.tsx';

export interface Column<Row> {
  title: string;
  /** In pixels. Columns without a `width` share the remaining space. */
  width?: number;
  /** If true, the column is hidden on narrow viewports. */
  wideOnly?: boolean;
  renderCell(row: Row): ReactNode;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  getRowKey(row: Row): string;
}

interface PaginatedTableProps<Row> extends TableProps<Row> {
  query: PaginatedQuery<Row>;
  /** Rendered instead of the table if `query` has no rows. */
  children: ReactNode;
}

export function PaginatedTable<Row>({ query, children, ...tableProps }: PaginatedTableProps<Row>) {
  return (
    <QueryResult query={query}>
      {(rows) => (
        <div className="stack">
          {rows.length === 0 ? children : <Table rows={rows} {...tableProps} />}
          <LoadMore query={query} />
        </div>
      )}
    </QueryResult>
  );
}

function Table<Row>({ label, columns, rows, getRowKey }: TableProps<Row> & { rows: Row[] }) {
  const getClassName = ({ wideOnly }: Column<Row>) => (wideOnly ? 'wide-only' : undefined);
  return (
    <div className="card">
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th
                key={column.title}
                className={getClassName(column)}
                style={{ width: column.width }}
              >
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={getRowKey(row)}>
              {columns.map((column) => (
                <td key={column.title} className={getClassName(column)}>
                  {column.renderCell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
