import { SkillgraphError } from '../connection.ts';
import type { SkippedFile } from './plan-pull.ts';

/** Local changes to revoked content, which `pull` moved out of the pull directory. */
export interface MovedCopy {
  /** The skill's name, or `skill/path` for one file of a skill that is still granted. */
  path: string;
  /** The absolute path to which the changes were moved. */
  destination: string;
}

/** The result of a pull. `added`, `updated`, `removed` and `unchanged` list skill names. */
export interface PullReport {
  added: string[];
  updated: string[];
  removed: string[];
  unchanged: string[];
  /** The paths that differ from the grant because the user created or modified them. */
  kept: SkippedFile[];
  moved: MovedCopy[];
  /** The skills that have stored files with unsafe paths, which the server does not send. */
  incomplete: string[];
}

/** A pull that failed after it had changed the directory. `report` lists those changes. */
export class PullError extends SkillgraphError {
  readonly report: PullReport;

  constructor(code: string, message: string, report: PullReport, options?: ErrorOptions) {
    super(code, message, options);
    this.report = report;
  }
}
