import type { Caller } from '../../access/caller.ts';
import { ApplicationError } from '../../common/errors.ts';
import { createErrorDiagnostic } from '../../formats/diagnostic.ts';
import type { ImportReport } from '../../formats/import/protocol.ts';
import { EXPECTED_AGENT_TYPE } from '../../library/edit-node.ts';
import { editSkillList } from '../../library/installation-state.ts';
import {
  type Address,
  formatAddress,
  formatDisplayAddress,
  getDescendantPrefix,
  parseAddress,
} from '../../model/address.ts';
import {
  INSTALLATION_SKILLS_ADDRESS,
  isGlobalSkillAddress,
  PACKAGE_SKILLS_ADDRESS,
} from '../../model/global-skills.ts';
import { FOLDER, type Reference, SKILL } from '../../model/node.ts';
import type { ImportJob } from './parse-import-items.ts';

/** Sets `report.grantable`, and grants those targets to each agent in `options.grant`. */
export async function grantImportedSkills(jobs: ImportJob[], report: ImportReport): Promise<void> {
  const [firstJob] = jobs;
  if (!firstJob) return;
  const { caller, options } = firstJob;
  const agentPaths = options.grant ?? [];
  const targets = [...new Set(await resolveGrantTargets(firstJob, jobs))];
  report.grantable = targets
    .filter((target) => agentPaths.length > 0 || !isGlobalSkillAddress(target))
    .map(formatDisplayAddress);
  if (targets.length === 0 || options.dryRun) return;

  for (const agentPath of agentPaths) {
    try {
      await addSkillReferences(caller, parseAddress(agentPath), targets);
      report.granted.push(agentPath);
    } catch (error) {
      if (!(error instanceof ApplicationError)) throw error;
      report.ok = false;
      report.diagnostics.push(createErrorDiagnostic(agentPath, 1, error.message));
    }
  }
}

/** The destination folder replaces the unpackaged skills only if it contains no other skills. */
async function resolveGrantTargets(
  { caller, destination, options }: ImportJob,
  jobs: ImportJob[],
): Promise<Address[]> {
  const getSkillAddresses = (job: ImportJob): Address[] => job.reportBuilder.skillAddresses;
  const packagedSkills = jobs.filter((job) => job.isPackage).flatMap(getSkillAddresses);
  const unpackagedSkills = jobs.filter((job) => !job.isPackage).flatMap(getSkillAddresses);
  const folderAddress = formatAddress(destination);
  const prefix = getDescendantPrefix(folderAddress);
  // Only a workspace root equals its own prefix.
  const isSharedFolder = [INSTALLATION_SKILLS_ADDRESS, PACKAGE_SKILLS_ADDRESS, prefix].includes(
    folderAddress,
  );
  if (unpackagedSkills.length < (options.sync ? 1 : 2) || destination.global || isSharedFolder) {
    return [...packagedSkills, ...unpackagedSkills];
  }
  const importedAddresses = new Set(unpackagedSkills);
  const sourceLabels = new Set(jobs.map(({ provenance }) => provenance.source));
  const hasOnlyImportedSkills = (await caller.listVisibleNodes()).every((node) => {
    if (node.address === folderAddress) return node.nodeType === FOLDER;
    if (node.nodeType !== SKILL || !node.address.startsWith(prefix)) return true;
    return importedAddresses.has(node.address) || sourceLabels.has(node.createdFrom);
  });
  return [...packagedSkills, ...(hasOnlyImportedSkills ? [folderAddress] : unpackagedSkills)];
}

/** An existing reference to one of `targets` is unchanged, including its pin. */
function addSkillReferences(
  caller: Caller,
  agentAddress: Address,
  targets: Address[],
): Promise<void> {
  const appendTargets = (references: Reference[]): Reference[] => {
    const existingTargets = new Set(references.map(({ target }) => target));
    const addedReferences = targets
      .filter((target) => !existingTargets.has(target))
      .map((target): Reference => ({ property: 'skills', target }));
    return [...references, ...addedReferences];
  };
  const [firstTarget = ''] = targets;
  const detail =
    targets.length === 1 ? formatDisplayAddress(firstTarget) : `${targets.length} imported skills`;
  return caller.runWrite(async (writer) => {
    const agent = await writer.requireNode(agentAddress, EXPECTED_AGENT_TYPE);
    await editSkillList(writer, agent, appendTargets, { action: 'grant', detail });
  });
}
