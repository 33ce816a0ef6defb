import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const SOURCE = new URL('../../src/', import.meta.url);

/** The code of each file above the access layer, without its comments. */
const files = readdirSync(SOURCE, { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter(
    (file) => /\.tsx?$/.test(file) && !/^(access|authentication|storage|generated)\//.test(file),
  )
  .sort()
  .map((file) => ({
    file,
    code: readFileSync(new URL(file, SOURCE), 'utf8').replace(/\/\*.*?\*\/|^\s*\/\/[^\n]*/gms, ''),
  }));

/** Each way to bypass the authorization check, with the files that may use it and their reason. */
const BYPASSES = [
  {
    what: 'calls a repository function that returns content',
    pattern: /\b(iterate|read|insert|list)Unfiltered\w+/,
    allowed: {
      'backup/stream-backup.ts': "a backup is the installation admin's, and contains everything",
      'backup/tenant-restorer.ts': 'a restore writes every record of a backup',
      'packages/install-package.ts': 'an upgrade must find all that the package installed',
      'packages/uninstall-package.ts': 'an uninstall must find all that the package installed',
    },
  },
  {
    what: 'reads nodes that no role has filtered',
    pattern: /\b(unfilteredNodes|loadUnfiltered(Versions|Catalog)|NodeRepository)\b/,
    allowed: {
      'library/edit-node.ts': 'an edit keeps the fields that its author cannot see',
      'library/move-node.ts': 'references follow a move, also from hidden nodes',
      'library/upsert-nodes.ts': 'a taken path must not be overwritten',
      'library/delete-node.ts': 'a taken path must not be overwritten',
      'library/subtree.ts': 'a moved skill is indexed with its whole text',
    },
  },
  {
    what: 'removes the mask of hidden fields',
    pattern: /\bgetUnmaskedNode\b/,
    allowed: {
      'library/installation-state.ts': 'a change stores the whole node',
      'library/delete-node.ts': 'the archive stores the whole node',
      'library/subtree.ts': 'a move stores the whole node',
      'packages/import/parse-import-items.ts': 'an import compares with the whole node',
      'packages/state/import-state.ts': 'a change stores the whole node',
      'packages/uninstall-package.ts': 'a removal is authorized on the whole node',
      'runs/run-history.ts': 'conditions are evaluated on the whole agent',
      'runs/create-run.ts': 'a run hands out the whole agent, so none of it may be hidden',
    },
  },
  {
    what: 'creates a visible node, a policy or a caller by itself',
    pattern: /\bcreateVisibleNode\b|\bas VisibleNode\b|\bnew (Policy|Caller|Writer|GraphView)\b/,
    allowed: { 'grants/run-grant-resolver.ts': 'no role governs the skills attached to one run' },
  },
  {
    what: "removes an agent's grant scope",
    pattern: /\bwithoutGrantScope\b/,
    allowed: {
      'runs/tools/buckets.ts': 'buckets are opened by roles, and are no part of a grant',
      'runs/run-entries.ts': "a run's record keeps revoked skills that the roles still read",
      'runs/tools/built-in-tools.ts': 'buckets are searched',
    },
  },
  {
    what: 'verifies a credential of its own',
    pattern: /\.(create(Run)?Caller|registerVerifier)\(/,
    allowed: {
      'runs/grant-notices.ts': 'a preview asks what the agent would be told',
      'runs/run-service.ts': 'a new run acts as its own caller',
      'server/application.ts': 'run tokens are accepted',
    },
  },
  {
    what: 'acts as the admin without its token',
    pattern: /\.createAdminCaller\(/,
    allowed: {
      'cli/serve/startup-banner.ts': 'the demo is installed at the start',
      'proposals/proposal-service.ts': 'promotion is a nightly job',
      'server/application.ts': 'a tenant is given the built-in package',
      'search/search-service.ts': 'skills are embedded in the background',
      'server/graphql/resolvers/access.ts': "a new tenant's log starts with its creation",
      'server/transfer/routes.ts': "the installation's admin backs up and restores every tenant",
    },
  },
];

test.each(BYPASSES)('only listed files have code that $what', ({ pattern, allowed }) => {
  const users = files.filter(({ code }) => pattern.test(code)).map(({ file }) => file);
  expect(users).toEqual(Object.keys(allowed).sort());
});
