import { parseManifestProperties } from '../../../formats/import/package-manifest.ts';
import { coerceString } from '../../../formats/properties.ts';
import type { Resolvers } from '../../../generated/resolvers.ts';
import { getDescription } from '../../../model/node.ts';
import { listPackageNodes, listPackages } from '../../../packages/package-queries.ts';
import { uninstallPackage } from '../../../packages/uninstall-package.ts';

export const packagesResolvers: Resolvers = {
  Query: { packages: (_, __, { caller }) => listPackages(caller) },
  Mutation: {
    uninstallPackage: (_, { name, dryRun }, { caller }) => uninstallPackage(caller, name, dryRun),
  },
  Package: {
    version: ({ properties }) => parseManifestProperties(properties).version,
    title: ({ properties }) => coerceString(properties.title),
    description: getDescription,
    dependencies: ({ properties }) => parseManifestProperties(properties).dependencies,
    nodeCount: async (packageNode, _, { caller }) =>
      (await listPackageNodes(caller, packageNode)).length,
  },
};
