import { ChevronDown, CornerLeftUp, Folder, Library } from 'lucide-react';
import { useState } from 'react';
import { useGraphqlQuery } from '../api/queries.ts';
import { createLabelFilter, Picker, type PickerOption } from '../controls/picker.tsx';
import { getParentPath } from '../text/format.ts';

const FOLDERS_QUERY = /* GraphQL */ `
  query ($under: String!) {
    nodes(under: $under, nodeType: "raisin:Folder", children: true, first: 1000) { nodes { path } }
  }
`;

const MAX_FOLDER_OPTIONS = 50;

interface FolderFilterProps {
  value: string;
  onValueChange(folder: string): void;
}

export function FolderFilter({ value, onValueChange }: FolderFilterProps) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className="chip row"
        data-active={value !== ''}
        onClick={() => setIsOpen(true)}
      >
        <span className="truncate">{value ? `Folder: ${value}` : 'Folder'}</span>
        <ChevronDown />
      </button>
      {isOpen && (
        <FolderPicker
          value={value}
          onValueChange={onValueChange}
          onClose={() => setIsOpen(false)}
        />
      )}
    </>
  );
}

/**
 * Lists the sibling folders of `searchText` if it is a path, else the children of `defaultParent`.
 */
export function useFolders(searchText: string, defaultParent: string) {
  const under = searchText.startsWith('/') ? getParentPath(searchText) : defaultParent;
  const query = useGraphqlQuery(FOLDERS_QUERY, { under }, { keepPrevious: true });
  return { paths: query.data?.nodes.nodes.map(({ path }) => path) ?? [], query };
}

function FolderPicker({ value, onValueChange, onClose }: FolderFilterProps & { onClose(): void }) {
  const [searchText, setSearchText] = useState('');
  const { paths, query } = useFolders(searchText, value || '/');
  const buildOption = (path: string, icon = Folder): PickerOption => ({
    id: path,
    icon,
    label: path === '/' ? 'All folders' : path,
    onSelect: () => onValueChange(path === '/' ? '' : path),
  });
  const parentOptions =
    getParentPath(value) === '/' ? [] : [buildOption(getParentPath(value), CornerLeftUp)];
  const ancestorOptions = value && !searchText ? [buildOption('/', Library), ...parentOptions] : [];
  const childOptions = paths.map((path) => buildOption(path)).filter(createLabelFilter(searchText));
  const customOptions =
    childOptions.length === 0 && searchText.startsWith('/') ? [buildOption(searchText)] : [];
  return (
    <Picker
      title="Folder"
      placeholder="Choose a folder, or type a path…"
      searchText={searchText}
      onSearchTextChange={setSearchText}
      options={[...ancestorOptions, ...childOptions.slice(0, MAX_FOLDER_OPTIONS), ...customOptions]}
      query={query}
      onClose={onClose}
    />
  );
}
