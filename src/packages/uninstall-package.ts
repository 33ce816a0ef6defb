import type { Caller } from '../access/caller.ts';
import { getSteps } from '../access/graph-view.ts';
import { getUnmaskedNode, type VisibleNode } from '../access/visible-node.ts';
import { ApplicationError } from '../common/errors.ts';
import { parseManifestProperties } from '../formats/import/package-manifest.ts';
import type { Grant } from '../grants/grant.ts';
import { findStepAgent, resolveGrant } from '../grants/resolve-grant.ts';
import { formatDisplayAddress, getLastSegment } from '../model/address.ts';
import { AGENT, FLOW } from '../model/node.ts';
import { listUnfilteredInstalledNodes } from '../storage/repositories/package-repository.ts';
import {
  checkPackageRemovalAccess,
  listManifestNodes,
  removeInstalledNodes,
} from './installed-nodes.ts';
import { listPackageNodes, requirePackage } from './package-queries.ts';

/** The skills and tools that an uninstall removes from a remaining agent or step. */
export interface PackageLoss {
  /** The path of the agent, or of the flow that contains `step`. */
  holder: string;
  step?: string;
  skills: string[];
  tools: string[];
}

export interface UninstallResult {
  name: string;
  version: string;
  removed: string[];
  losses: PackageLoss[];
}

/** Archives the nodes of the package `name`. With `dryRun`, only checks and reports. */
export async function uninstallPackage(
  caller: Caller,
  name: string,
  dryRun: boolean,
): Promise<UninstallResult> {
  const manifestNode = await requirePackage(caller, name);
  const removedNodes = await listPackageNodes(caller, manifestNode);
  const losses = await computePackageLosses(caller, removedNodes);
  await caller.runWrite(
    async (writer) => {
      const currentManifestNode = await writer.requireNode(manifestNode.address);
      requireRemovablePackage(currentManifestNode, await listManifestNodes(writer));
      const nodes = await listUnfilteredInstalledNodes(writer, manifestNode.address);
      nodes.push(getUnmaskedNode(currentManifestNode));
      const accessError = checkPackageRemovalAccess(writer, name, nodes);
      if (accessError) throw accessError;
      if (!dryRun) await removeInstalledNodes(writer, nodes);
    },
    { isRevocation: !dryRun },
  );
  const { version } = parseManifestProperties(manifestNode.properties);
  const removed = removedNodes.map(({ address }) => formatDisplayAddress(address));
  return { name, version, removed, losses };
}

function requireRemovablePackage(
  { origin, package: packageName }: VisibleNode,
  manifestNodes: VisibleNode[],
): void {
  if (origin === 'PLATFORM') {
    const cause = `"${packageName}" is built in and cannot be uninstalled`;
    throw new ApplicationError('READ_ONLY', `${cause}; disable its skills or agents instead`);
  }
  const dependentNames = manifestNodes
    .map(({ properties }) => parseManifestProperties(properties))
    .filter(({ dependencies }) => dependencies.some(({ name }) => name === packageName))
    .map(({ name }) => name);
  if (dependentNames.length === 0) return;
  const cause = `"${packageName}" is needed by ${dependentNames.join(', ')}`;
  throw new ApplicationError('CONFLICT', `${cause}; uninstall the dependent packages first`);
}

async function computePackageLosses(
  caller: Caller,
  removedNodes: VisibleNode[],
): Promise<PackageLoss[]> {
  const removedAddresses = new Set(removedNodes.map(({ address }) => address));
  // A skill also leaves a grant when the bundle through which it is granted is removed.
  const listRemovedSkills = (grant: Grant | null): Grant['skills'] =>
    (grant?.skills ?? []).filter(
      ({ skill, via }) => removedAddresses.has(skill.address) || removedAddresses.has(via ?? ''),
    );

  async function computeAgentLoss(agent: VisibleNode): Promise<PackageLoss> {
    const skills = listRemovedSkills(await resolveGrant(caller, agent)).map(({ name }) => name);
    const tools = agent.references
      .filter(({ property, target }) => property === 'tools' && removedAddresses.has(target))
      .map(({ target }) => getLastSegment(target));
    return { holder: formatDisplayAddress(agent.address), skills, tools };
  }

  function computeStepLosses(flow: VisibleNode): Promise<PackageLoss>[] {
    return getSteps(flow).map(async (step) => {
      const agent = await findStepAgent(caller, step);
      const skills = listRemovedSkills(agent && (await resolveGrant(caller, agent, step)))
        .filter(({ source }) => source === 'STEP' || removedAddresses.has(agent?.address ?? ''))
        .map(({ name }) => name);
      return { holder: formatDisplayAddress(flow.address), step: step.id, skills, tools: [] };
    });
  }

  const remainingNodes = (await caller.listVisibleNodes()).filter(
    ({ address }) => !removedAddresses.has(address),
  );
  const losses = await Promise.all([
    ...remainingNodes.filter(({ nodeType }) => nodeType === AGENT).map(computeAgentLoss),
    ...remainingNodes.filter(({ nodeType }) => nodeType === FLOW).flatMap(computeStepLosses),
  ]);
  return losses.filter(({ skills, tools }) => skills.length + tools.length > 0);
}
