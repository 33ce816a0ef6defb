import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';

export interface NodeLocation {
  path: string;
  workspace?: string;
}

type SearchParams = Record<string, string | number | null | undefined>;

const DEFAULT_WORKSPACE = 'functions';

export function buildUrl(path: string, params: SearchParams): string {
  const entries = Object.entries(params).flatMap(([key, value]) =>
    value ? [[key, `${value}`]] : [],
  );
  const query = new URLSearchParams(entries).toString().replaceAll('%2F', '/');
  return query ? `${path}?${query}` : path;
}

function createNodeUrlBuilder(
  view: string,
): (nodeLocation: NodeLocation, params?: SearchParams) => string {
  return ({ path, workspace }, params) =>
    buildUrl(`/${view}${path.split('/').map(encodeURIComponent).join('/')}`, {
      workspace: workspace === DEFAULT_WORKSPACE ? undefined : workspace,
      ...params,
    });
}

export const buildSkillUrl = createNodeUrlBuilder('skill');
export const buildEditorUrl = createNodeUrlBuilder('edit');
export const buildAgentUrl = createNodeUrlBuilder('agent');

/** Returns the URL's search parameters and a setter that adds no history entry. */
export function useSearchParams(): [
  Partial<Record<string, string>>,
  (changes: SearchParams) => void,
] {
  const parseParams = (search: string) => Object.fromEntries(new URLSearchParams(search));
  const updateParams = (changes: SearchParams) =>
    navigate(buildUrl(location.pathname, { ...parseParams(location.search), ...changes }), {
      replace: true,
    });
  return [parseParams(useSearch()), updateParams];
}

/**
 * Returns the node location in the URL. The router's decoding would lose a `%` or `#` in `path`.
 */
export function useNodeLocation(): Required<NodeLocation> {
  const path = decodeURIComponent(usePathname().replace(/^\/[^/]*/, ''));
  return { path, workspace: useSearchParams()[0].workspace ?? DEFAULT_WORKSPACE };
}
