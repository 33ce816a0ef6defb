// When loaded with `node --import`, this disables a server's revision check: the server reads a
// tenant's revision once and never revalidates its caches. `runRace` must report stale reads.
import { Revision } from '../../dist/storage/revision.js';

const { renewLease } = Revision.prototype;

Revision.prototype.renewLease = function () {
  return this.exists ? undefined : renewLease.call(this);
};
