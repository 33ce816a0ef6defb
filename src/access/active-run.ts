import { ApplicationError } from '../common/errors.ts';
import type { ActiveRun } from '../model/active-run.ts';
import type { Caller } from './caller.ts';

export function getActiveRunId(caller: Caller): string | undefined {
  return caller.activeRun?.record.id;
}

export function requireActiveRun(caller: Caller): ActiveRun {
  const run = caller.activeRun;
  if (run) return run;
  throw new ApplicationError(
    'FORBIDDEN',
    'this token is not a run\'s token; send the token that "startRun" returned',
  );
}
