import { joinPath } from '../../common/relative-path.ts';
import { createWarningDiagnostic } from '../../formats/diagnostic.ts';
import { getDefinitionFilePath } from '../../formats/import/item.ts';
import type { HashedItem } from '../../formats/import/protocol.ts';
import { type Address, formatDisplayAddress } from '../../model/address.ts';
import { computeManifestDigest } from '../../model/draft.ts';
import type { ImportReportBuilder } from './import-report-builder.ts';

interface Reservation {
  sourceId: string;
  /** Absent for a node that is retained from an earlier sync. */
  item?: HashedItem;
}

/** The addresses and skill names that one request uses. The first reservation takes precedence. */
export class NameReservations {
  readonly #byAddress = new Map<Address, Reservation>();
  readonly #bySkillName = new Map<string, Reservation>();

  isAddressReserved(address: Address): boolean {
    return this.#byAddress.has(address);
  }

  /** Reserves the address and name of a stored node whose source is invalid or unreachable. */
  reserveForRetainedNode(sourceId: string, address: Address, skillName?: string): void {
    this.#byAddress.getOrInsert(address, { sourceId });
    if (skillName) this.#bySkillName.getOrInsert(skillName, { sourceId });
  }

  /** Reserves `address` and `skillName` for `item`, or reports the conflict and returns false. */
  reserveForItem(
    { sourceId, item }: Required<Reservation>,
    address: Address,
    skillName: string | undefined,
    reportBuilder: ImportReportBuilder,
  ): boolean {
    const file = getDefinitionFilePath(item);
    const skipItem = (message: string): void =>
      reportBuilder.skipItem([createWarningDiagnostic(file, 1, message)]);
    const nameOwner = skillName === undefined ? undefined : this.#bySkillName.get(skillName);
    const addressOwner = this.#byAddress.get(address);
    const owner = [nameOwner, addressOwner].find((other) => other && other.sourceId !== sourceId);
    if (owner) {
      const ownerPath = joinPath(
        owner.sourceId,
        owner.item ? getDefinitionFilePath(owner.item) : '',
      );
      const subject =
        owner === nameOwner ? `the name "${skillName}"` : formatDisplayAddress(address);
      skipItem(`skipped, because ${ownerPath} has ${subject} first; rename one of them`);
      return false;
    }
    if (addressOwner?.item) {
      const cause = `this file and ${getDefinitionFilePath(addressOwner.item)} both map to ${formatDisplayAddress(address)}`;
      if (computeManifestDigest(addressOwner.item.files) === computeManifestDigest(item.files)) {
        skipItem(`${cause} with the same files, so only one is imported; remove either`);
      } else reportBuilder.rejectItem(file, `${cause} with different files; rename one of them`);
      return false;
    }
    this.#byAddress.set(address, { sourceId, item });
    if (nameOwner?.item) {
      const cause = `${getDefinitionFilePath(nameOwner.item)} is also named "${skillName}", and an agent gets only one of the two`;
      reportBuilder.addWarning(file, `${cause}; rename one of them`);
    } else if (skillName !== undefined) this.#bySkillName.set(skillName, { sourceId, item });
    return true;
  }
}
