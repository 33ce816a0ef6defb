import type { Operations } from '../generated/operations.ts';

export interface ConnectionOptions {
  /** The server's base URL, such as `http://127.0.0.1:4000`. */
  url: string;
  token: string;
  /** The tenant to act in. Only the admin token can select one. */
  tenant?: string;
}

/** An error response from the server, or a connection failure. `code` is stable. */
export class SkillgraphError extends Error {
  readonly code: string;
  override readonly name = 'SkillgraphError';
  /** The server's `extensions.reason`, which narrows `code`. */
  readonly reason: string | undefined;

  constructor(code: string, message: string, options?: ErrorOptions & { reason?: string }) {
    super(message, options);
    this.code = code;
    this.reason = options?.reason;
  }
}

export type OperationData<Text extends keyof Operations> = Operations[Text]['data'];
export type OperationVariables<Text extends keyof Operations> = Operations[Text]['variables'];

type RequestOptions = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> };

interface GraphqlResponse<Data> {
  data?: Data;
  errors?: { message: string; extensions?: { code?: string; reason?: string } }[];
}

/** Sends requests to one server with one credential. Depends only on `fetch`. */
export class Connection {
  readonly url: string;
  /** The `authorization` header, and `skillgraph-tenant` if `tenant` is set. */
  readonly headers: Record<string, string>;

  constructor({ url, token, tenant }: ConnectionOptions) {
    this.url = url.replace(/\/+(graphql\/?)?$/, '');
    this.headers = {
      authorization: `Bearer ${token.trim()}`,
      ...(tenant ? { 'skillgraph-tenant': tenant } : {}),
    };
  }

  /** Executes a GraphQL operation. Its types are generated from the text of `query`. */
  async executeQuery<Text extends keyof Operations>(
    query: Text,
    variables?: OperationVariables<Text>,
    signal?: AbortSignal,
  ): Promise<OperationData<Text>> {
    const response = await this.fetchOrThrow('/graphql', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ query, variables }),
      signal,
    });
    return this.#readResponseData<OperationData<Text>>(response);
  }

  /** Like `sendRequest`, but throws a `SkillgraphError` if the status is 400 or above. */
  async fetchOrThrow(path: string, init: RequestOptions = {}): Promise<Response> {
    const response = await this.sendRequest(path, init);
    return response.status < 400 ? response : this.throwResponseError(response);
  }

  /** Sends an authenticated request, and returns the response regardless of its status. */
  sendRequest(path: string, init: RequestOptions): Promise<Response> {
    const headers = { ...this.headers, ...init.headers };
    return fetch(this.url + path, { ...init, headers }).catch((cause) => {
      if (init.signal?.aborted) throw cause;
      const message = `cannot reach Skillgraph at ${this.url}; start the server, or correct the URL`;
      throw new SkillgraphError('UNAVAILABLE', message, { cause });
    });
  }

  /** Throws the first error in the body of `response`, or `UNAVAILABLE` if there is none. */
  async throwResponseError(response: Response): Promise<never> {
    await this.#readResponseData(response);
    throw this.#createUnexpectedResponseError(response);
  }

  async #readResponseData<Data>(response: Response): Promise<Data> {
    const body = (await response.json().catch(() => null)) as GraphqlResponse<Data> | null;
    const error = body?.errors?.[0];
    if (error) {
      const { code = 'INTERNAL', reason } = error.extensions ?? {};
      throw new SkillgraphError(code, error.message, { reason });
    }
    if (!body?.data) throw this.#createUnexpectedResponseError(response);
    return body.data;
  }

  #createUnexpectedResponseError({ status }: Response): SkillgraphError {
    const cause = `${this.url} returned status ${status} with a body that is not a Skillgraph response`;
    return new SkillgraphError('UNAVAILABLE', `${cause}; check the URL`);
  }
}
