import { getErrorMessage } from '../../common/errors.ts';
import { getParentDirectory, joinPath } from '../../common/relative-path.ts';
import { type Address, parseAddress } from '../../model/address.ts';
import { getRelativeNodePath } from '../../sources/import-location.ts';
import {
  computeExportedDigest,
  createStateFileError,
  type EffectiveReference,
  type NodeState,
  parseStateFile,
} from '../../sources/state-file.ts';
import type { SourceDiff } from '../import/diff-sources.ts';

export interface LocatedReference extends EffectiveReference {
  /** This import contains the content that `pin` identifies. */
  isPinImported: boolean;
}

/** A node's state, with each `target` translated to the import's destination. */
export interface LocatedState extends NodeState {
  references?: LocatedReference[];
}

/** Parses the state files of a source and sets `state` in `itemStates`. Throws `BAD_INPUT`. */
export function attachStates({ source, itemStates, destination, isPackage }: SourceDiff): void {
  if (!source.stateFiles?.length) return;
  const itemStatesByPath = Map.groupBy(itemStates, ({ item }) => getRelativeNodePath(item));
  const itemStatesByAddress = new Map(
    itemStates.map((itemState) => [itemState.address, itemState]),
  );

  for (const { path: file, text } of source.stateFiles) {
    const directory = getParentDirectory(file);

    function locateTarget({ target, exportedPath }: EffectiveReference): Address {
      if (exportedPath === undefined || isPackage) return target;
      const relativePath = joinPath(directory, exportedPath);
      const [itemState] = itemStatesByPath.get(relativePath) ?? [];
      if (itemState) return itemState.address;
      const { workspace, path } = destination;
      try {
        return parseAddress(`/${joinPath(path.slice(1), relativePath)}`, workspace);
      } catch (error) {
        throw createStateFileError(file, `exportedPath: ${getErrorMessage(error)}`);
      }
    }

    function locateReference(reference: EffectiveReference): LocatedReference {
      const target = locateTarget(reference);
      const item = reference.pin && itemStatesByAddress.get(target)?.item;
      const isPinImported = item
        ? computeExportedDigest({ entry: item.definitionFile, files: item.files }) ===
          reference.pin?.digest
        : false;
      return { ...reference, target, isPinImported };
    }

    for (const state of parseStateFile(file, text)) {
      const matchingItemStates = itemStatesByPath.get(joinPath(directory, state.path));
      const quotedPath = JSON.stringify(state.path.slice(0, 200));
      // Ignoring the entry would enable a disabled skill whose directory was renamed.
      if (!matchingItemStates)
        throw createStateFileError(file, `the source has no node at ${quotedPath}`);
      for (const itemState of matchingItemStates) {
        if (itemState.state)
          throw createStateFileError(file, `the path ${quotedPath} has two entries`);
        itemState.state = { ...state, references: state.references?.map(locateReference) };
      }
    }
  }
}
