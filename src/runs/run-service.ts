import { requireActiveRun } from '../access/active-run.ts';
import type { Caller } from '../access/caller.ts';
import type { Authenticator } from '../authentication/authenticator.ts';
import { ApplicationError } from '../common/errors.ts';
import type { SkillInvocation } from '../delivery/invocation.ts';
import { createWarningDiagnostic, type Diagnostic } from '../formats/diagnostic.ts';
import type { ActiveRun } from '../model/active-run.ts';
import { createRunEvent, createSkillRef } from '../model/run-record.ts';
import type { SearchService } from '../search/search-service.ts';
import { readRunInvocations } from '../storage/repositories/run-repository.ts';
import type { RunEventWriter, RunUpdate } from '../usage/run-event-writer.ts';
import { createRun, type StartRunRequest } from './create-run.ts';
import { type AttachedFile, parseRunUpload } from './parse-upload.ts';
import { planTurn, type RunSetup, type TurnRequest, validateTurnRequest } from './plan-turn.ts';
import type { ToolExecutor } from './tools/tool-executor.ts';

export interface AttachmentResult {
  skills: string[];
  diagnostics: Diagnostic[];
}

export interface StartedRun extends RunSetup {
  id: string;
  token: string;
  expiresAt: string;
  diagnostics: Diagnostic[];
}

interface RunDependencies {
  authenticator: Authenticator;
  search: SearchService;
  toolExecutor: ToolExecutor;
  eventWriter: RunEventWriter;
  retentionMs: number;
}

/** Starts runs, plans their turns and attaches skills to them. */
export class RunService {
  readonly #dependencies: RunDependencies;

  constructor(dependencies: RunDependencies) {
    this.#dependencies = dependencies;
  }

  async startRun(initiatingCaller: Caller, request: StartRunRequest): Promise<StartedRun> {
    const { authenticator, eventWriter, retentionMs } = this.#dependencies;
    const { run, token } = await createRun(initiatingCaller, request, retentionMs);
    const caller = await authenticator.createRunCaller(run);
    const attachment = request.skills?.length
      ? await this.#storeUpload(caller, run, request.skills)
      : undefined;
    const { uploadKey, events: attachmentEvents = [], diagnostics = [] } = attachment ?? {};
    const { setup, update } = await planTurn(this.#dependencies, caller, run, request, []);
    const events = [...attachmentEvents, ...(update.events ?? [])];
    await eventWriter.writeUpdate(run, { ...update, events, uploadKey, isNewRun: true });
    const { id, expiresAt } = run.record;
    return { ...setup, id, token, expiresAt, diagnostics };
  }

  /** Returns the setup that `startRun` would return, without storing or counting anything. */
  async previewRun(initiatingCaller: Caller, request: StartRunRequest): Promise<RunSetup> {
    if (request.skills?.length) {
      throw new ApplicationError(
        'BAD_INPUT',
        'previewRun does not accept "skills"; use startRun to attach skills',
      );
    }
    const { run } = await createRun(initiatingCaller, request, this.#dependencies.retentionMs);
    const caller = await this.#dependencies.authenticator.createRunCaller(run);
    return (await planTurn(this.#dependencies, caller, run, request, [])).setup;
  }

  async continueRun(caller: Caller, request: TurnRequest): Promise<RunSetup> {
    const run = requireActiveRun(caller);
    validateTurnRequest(request);
    const invocations = await readRunInvocations<SkillInvocation>(caller, run.key);
    const { setup, update } = await planTurn(this.#dependencies, caller, run, request, invocations);
    await this.#dependencies.eventWriter.writeUpdate(run, update);
    return setup;
  }

  async attachSkills(caller: Caller, files: AttachedFile[]): Promise<AttachmentResult> {
    const run = requireActiveRun(caller);
    const { uploadKey, events, skills, diagnostics } = await this.#storeUpload(caller, run, files);
    await this.#dependencies.eventWriter.writeUpdate(run, { uploadKey, events });
    return { skills, diagnostics };
  }

  /**
   * Stores `files` and adds them to `run` for this request. Later requests see them only after the
   * returned update is written.
   */
  async #storeUpload(
    caller: Caller,
    run: ActiveRun,
    files: AttachedFile[],
  ): Promise<AttachmentResult & RunUpdate> {
    if (run.record.decidesOnly) {
      throw new ApplicationError(
        'BAD_INPUT',
        'cannot attach skills: the step of this run returns a decision and uses no skills',
      );
    }
    const { toolExecutor } = this.#dependencies;
    const upload = await parseRunUpload(files, caller.principal.actor);
    const uploadKey = await toolExecutor.grants.storeUpload(run, upload);
    run.uploadKeys = [...run.uploadKeys, uploadKey];

    const { excluded } = await toolExecutor.requireRunGrant(caller);
    const { diagnostics } = upload;
    const skills: string[] = [];
    for (const { folder: directory, node } of upload.directories) {
      if (!node) continue;
      const exclusion = excluded.find(({ skill }) => skill?.id === node.id);
      if (exclusion) {
        const message = `${exclusion.name} is not offered: ${exclusion.detail}`;
        diagnostics.push(createWarningDiagnostic(directory, 1, message));
      } else {
        skills.push(node.name);
      }
    }
    const events = upload.versions.map(({ node }) =>
      createRunEvent({ kind: 'ATTACHMENT', skill: createSkillRef(node) }),
    );
    return { uploadKey, events, skills, diagnostics };
  }
}
