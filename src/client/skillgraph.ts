import { Connection, type ConnectionOptions, SkillgraphError } from './connection.ts';
import { readConnectionSettings } from './environment.ts';
import { Run, type StartRunInput } from './run.ts';
import { Skills } from './skills.ts';

const DEFAULT_URL = 'http://127.0.0.1:4000';

/** `url` and `token` default to `SKILLGRAPH_URL` and `SKILLGRAPH_TOKEN`. */
export type SkillgraphOptions = Partial<ConnectionOptions>;

/** A client for one server and one token. */
export class Skillgraph extends Skills {
  readonly #connection: Connection;

  constructor(options: SkillgraphOptions = {}) {
    const connection = createConnection(options);
    super(connection);
    this.#connection = connection;
  }

  /** Starts one conversation, or one execution of a workflow step. */
  startRun(input: StartRunInput = {}): Promise<Run> {
    return Run.start(this.#connection, input);
  }
}

function createConnection({ url, token, tenant }: SkillgraphOptions): Connection {
  const settings = readConnectionSettings();
  const secret = token ?? settings.token;
  if (!secret) {
    const hint = 'pass { token } or set SKILLGRAPH_TOKEN to a token from "skillgraph token create"';
    throw new SkillgraphError('UNAUTHENTICATED', `the client has no token; ${hint}`);
  }
  return new Connection({ url: url || settings.url || DEFAULT_URL, token: secret, tenant });
}
