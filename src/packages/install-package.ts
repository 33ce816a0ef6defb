import type { Writer } from '../access/writer.ts';
import {
  parseManifestProperties,
  validateDependencies,
} from '../formats/import/package-manifest.ts';
import { PACKAGE_NODE_TYPE } from '../formats/import/parse-item.ts';
import { unarchiveNodes } from '../library/delete-node.ts';
import { formatAddress, formatDisplayAddress } from '../model/address.ts';
import type { StoredNode } from '../model/node.ts';
import {
  linkInstalledNodes,
  listUnfilteredInstalledNodes,
} from '../storage/repositories/package-repository.ts';
import { upsertChangedItems } from './import/commit-in-batches.ts';
import type { ImportReportBuilder } from './import/import-report-builder.ts';
import type { ImportJob, ItemBatch } from './import/parse-import-items.ts';
import {
  buildPackageAddress,
  checkPackageRemovalAccess,
  listManifestNodes,
  removeInstalledNodes,
} from './installed-nodes.ts';
import { planReinstall } from './reinstall.ts';
import { StateImport } from './state/import-state.ts';

/** Installs or upgrades a package. The caller must roll back if the report is not `ok`. */
export async function installPackage(
  writer: Writer,
  job: ImportJob,
  { changedItems, unchangedItems }: ItemBatch,
  reportBuilder: ImportReportBuilder,
  isDryRunRequested: boolean,
): Promise<void> {
  const { provenance, options, itemStates } = job;
  const manifestItem = changedItems.find(({ draft }) => draft.nodeType === PACKAGE_NODE_TYPE);
  // An invalid manifest has already been reported, and the other checks need the package name.
  if (!manifestItem) return;
  const manifest = parseManifestProperties(manifestItem.draft.properties);
  const { name, version } = manifest;
  const packageAddress = buildPackageAddress(name);
  reportBuilder.report.package = { name, version };

  // A built-in package skips these checks, or a dependent package could block a server upgrade.
  if (provenance.origin !== 'PLATFORM') {
    const manifestNodes = await listManifestNodes(writer);
    const installed = manifestNodes.map(({ properties }) => parseManifestProperties(properties));
    for (const message of validateDependencies(manifest, installed)) {
      reportBuilder.addFatalError(manifestItem.file, message);
    }
    if (manifestNodes.some((node) => node.package === name && node.origin === 'PLATFORM')) {
      const message = `"${name}" is built in; give the package another name`;
      reportBuilder.addFatalError(manifestItem.file, message);
    }
  }
  for (const { file, node } of unchangedItems) {
    if (node.package === name) continue;
    const cause = `${formatDisplayAddress(node.address)} belongs to the package "${node.package}"`;
    reportBuilder.addFatalError(file, `${cause}; uninstall that package, or use another path`);
  }

  const installedNodes = await listUnfilteredInstalledNodes(writer, packageAddress);
  const itemAddresses = new Set(itemStates.map(({ address }) => address));
  const typesByAddress = new Map(
    changedItems.map(({ draft }) => [formatAddress(draft), draft.nodeType]),
  );
  const obsoleteNodes = installedNodes.filter(({ address }) => !itemAddresses.has(address));
  const retypedNodes = installedNodes.filter(
    ({ address, nodeType }) => (typesByAddress.get(address) ?? nodeType) !== nodeType,
  );
  const accessError = checkPackageRemovalAccess(writer, name, [...obsoleteNodes, ...retypedNodes]);
  if (accessError) return reportBuilder.addFatalError(manifestItem.file, accessError.message);

  const dryRun = isDryRunRequested || !reportBuilder.report.ok;
  const removeNodes = async (nodes: StoredNode[]): Promise<void> => {
    if (!dryRun) await removeInstalledNodes(writer, nodes);
    for (const { address } of nodes) reportBuilder.recordStatus('removed', address);
  };
  await removeNodes(retypedNodes);
  // A dry run removes nothing, so it cannot upsert a node of another type at the same address.
  const blockedAddresses = new Set(dryRun ? retypedNodes.map(({ address }) => address) : []);
  for (const address of blockedAddresses) reportBuilder.recordStatus('created', address);
  const plan = await planReinstall(
    writer,
    job,
    name,
    changedItems.filter(({ draft }) => !blockedAddresses.has(formatAddress(draft))),
  );
  if (!dryRun) await unarchiveNodes(writer, plan.archivedNodes);
  const unarchivedAddresses = new Set(plan.archivedNodes.map(({ address }) => address));
  const stateImport = new StateImport(writer, job, reportBuilder);
  const acceptedItems = await stateImport.addItems({ changedItems: plan.items, unchangedItems });
  for (const isUndeleted of [false, true]) {
    const items = acceptedItems.filter(
      ({ draft }) => plan.undeletedAddresses.has(formatAddress(draft)) === isUndeleted,
    );
    const force = options.force || isUndeleted;
    const upsertOptions = { ...provenance, package: name, force, dryRun };
    stateImport.recordResults(
      await upsertChangedItems(writer, items, reportBuilder, upsertOptions, unarchivedAddresses),
    );
  }
  await stateImport.applyStates(dryRun);
  await removeNodes(obsoleteNodes);
  typesByAddress.delete(packageAddress);
  if (!dryRun) await linkInstalledNodes(writer, packageAddress, [...typesByAddress.keys()]);
}
