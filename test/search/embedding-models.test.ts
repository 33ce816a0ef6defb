import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { tokenizeText } from '../../src/analysis/tokenizer.ts';
import { parseEmbeddingSettings } from '../../src/platform/config.ts';
import { Embedder } from '../../src/search/embedding/embedder.ts';
import { createEndpointModel } from '../../src/search/embedding/endpoint-model.ts';
import { ensureModelDirectory } from '../../src/search/embedding/model-files.ts';
import { computeTermHash } from '../../src/search/ranking/term-sequence.ts';
import { SearchService } from '../../src/search/search-service.ts';
import { useServer } from '../support/server.ts';
import { seedFillerSkills, seedSupportSkills } from './support.ts';

const server = useServer();
const NEVER_ABORTED = new AbortController().signal;
const waitUntil = (check) => vi.waitFor(check, { timeout: 100_000 });

async function startHttpServer(handleRequest) {
  const httpServer = createServer(handleRequest).listen(0, '127.0.0.1');
  await once(httpServer, 'listening');
  onTestFinished(() => void httpServer.close().closeAllConnections());
  return `http://127.0.0.1:${httpServer.address().port}`;
}

function computeFakeVector(text) {
  const vector = Array(64).fill(0);
  for (const term of tokenizeText(text)) vector[computeTermHash(term) & 63]++;
  return vector;
}

/**
 * Serves `POST /v1/embeddings`. `getError(input)` may return the status and headers of an error.
 */
async function startEndpoint(getError = () => undefined) {
  const embeddedTexts = [];
  const url = await startHttpServer(async (request, response) => {
    const { model, input } = await json(request);
    const authenticationError = request.headers.authorization !== 'Bearer key' ? [401] : undefined;
    const errorResponse =
      request.url !== '/v1/embeddings' ? [404] : (authenticationError ?? getError(input));
    if (errorResponse)
      return response.writeHead(...errorResponse).end('{"error":{"message":"key"}}');
    embeddedTexts.push(...input);
    const data = input.map((text, index) => ({
      object: 'embedding',
      index,
      embedding: computeFakeVector(text),
    }));
    response.end(JSON.stringify({ object: 'list', model, data: data.reverse() }));
  });
  const buildSettings = (overrides) =>
    parseEmbeddingSettings({
      SKILLGRAPH_EMBEDDING_URL: `${url}/v1/`,
      SKILLGRAPH_EMBEDDING_MODEL: 'small',
      SKILLGRAPH_EMBEDDING_KEY: 'key',
      ...overrides,
    });
  return { embeddedTexts, buildSettings };
}

function startSearchService(settings) {
  const search = new SearchService(server.app, settings);
  onTestFinished(() => search.stop());
  search.start();
  return search;
}

describe('an OpenAI-compatible endpoint', () => {
  const texts = ['one apple', 'two pears', 'three plums', 'four figs', 'five limes'];
  const expectedVectors = texts.map((text) => Float32Array.from(computeFakeVector(text)));

  it('gets smaller batches after rejecting a large one, and may return rows in any order', async () => {
    const { buildSettings } = await startEndpoint(
      (input) => (input.length > 2 && [400]) || undefined,
    );
    expect(
      await createEndpointModel(buildSettings(), NEVER_ABORTED).embedTexts(texts, false),
    ).toEqual(expectedVectors);
  });

  it('is retried after HTTP 429 or 503, unless the request is interactive', async () => {
    const errorResponses = [429, 429, 503].map((status) => [status, { 'retry-after': '0' }]);
    const model = createEndpointModel(
      (await startEndpoint(() => errorResponses.shift())).buildSettings(),
      NEVER_ABORTED,
    );
    await expect(model.embedTexts(texts, true)).rejects.toThrow('HTTP 429');
    expect(await model.embedTexts(texts, false)).toEqual(expectedVectors);
  });

  it('gets a shorter text after rejecting a long one', async () => {
    const { embeddedTexts, buildSettings } = await startEndpoint(([text]) =>
      text.length > 300 ? [413] : undefined,
    );
    await createEndpointModel(buildSettings(), NEVER_ABORTED).embedTexts(
      ['a'.repeat(1_000)],
      false,
    );
    expect(embeddedTexts).toEqual(['a'.repeat(250)]);
  });

  it('is not retried after a connection error', async () => {
    const handleRequest = vi.fn((_, response) => response.destroy());
    const model = createEndpointModel(
      { url: await startHttpServer(handleRequest), model: 'small' },
      NEVER_ABORTED,
    );
    await expect(model.embedTexts(texts, false)).rejects.toThrow('did not respond');
    expect(handleRequest).toHaveBeenCalledOnce();
  });

  it.each([undefined, 'key'])('gets the API key %j and no OPENAI_* value', async (apiKey) => {
    const handleRequest = vi.fn((_, response) => response.writeHead(404).end());
    const url = await startHttpServer(handleRequest);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`OPENAI_${name}`, 'unrelated');
    vi.stubEnv('OPENAI_BASE_URL', `${url}/unrelated`);
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-custom: unrelated\nauthorization: unrelated');

    const model = createEndpointModel({ url, model: 'small', apiKey }, NEVER_ABORTED);
    await expect(model.embedTexts(texts, true)).rejects.toThrow('HTTP 404');
    const [[request]] = handleRequest.mock.calls;
    expect(request.url).toBe('/embeddings');
    expect(request.headers.authorization).toBe(apiKey && `Bearer ${apiKey}`);
    expect(request.rawHeaders.join()).not.toContain('unrelated');
  });

  it('that rejects the key leaves full-text search working, and the status gives the fix', async () => {
    const search = startSearchService(
      (await startEndpoint()).buildSettings({ SKILLGRAPH_EMBEDDING_KEY: 'other' }),
    );
    const admin = await server.createTenant();
    await seedSupportSkills(admin);
    const caller = await admin.authenticateCaller();
    expect(await search.getStatus(caller)).toMatchObject({
      semantic: false,
      reason: 'the embeddings endpoint returned HTTP 401; check SKILLGRAPH_EMBEDDING_KEY',
    });
    expect(await search.searchSkills(caller, { query: 'screenshot', first: 5 })).toMatchObject([
      { skill: { name: 'bug-report' } },
    ]);
  });

  it('embeds new skills in the background, each once across a failure and a restart, and again for another model', async () => {
    const admin = await server.createTenant();
    const isTenantText = (text) => text.includes(admin.tenant);
    let remainingFailures = 1;
    const { embeddedTexts, buildSettings } = await startEndpoint((input) => {
      const isMidway = input.some(isTenantText) && embeddedTexts.some(isTenantText);
      return isMidway && remainingFailures-- > 0 ? [403] : undefined;
    });
    const countEmbeddedTexts = () => embeddedTexts.filter(isTenantText).length;
    const expectNoPendingEmbeddings = async (search) =>
      expect(await search.getStatus(await admin.authenticateCaller())).toMatchObject({
        semantic: true,
        pendingEmbeddings: 0,
      });

    const firstService = startSearchService(buildSettings());
    await expectNoPendingEmbeddings(firstService);
    await seedFillerSkills(admin, 70, { label: admin.tenant });
    await waitUntil(() => expect(countEmbeddedTexts()).toBe(70));
    expect(remainingFailures).toBeLessThan(1);
    await waitUntil(() => expectNoPendingEmbeddings(firstService));
    await firstService.stop();

    await expectNoPendingEmbeddings(startSearchService(buildSettings()));
    expect(countEmbeddedTexts()).toBe(70);

    const largeModelService = startSearchService(
      buildSettings({ SKILLGRAPH_EMBEDDING_MODEL: 'large' }),
    );
    await waitUntil(() => expectNoPendingEmbeddings(largeModelService));
    expect(countEmbeddedTexts()).toBe(140);
  });
});

it('an interrupted download leaves no file, reports its cause, and is retried', async () => {
  const defaultSettings = parseEmbeddingSettings({ HF_ENDPOINT: process.env.HF_ENDPOINT });
  const modelDirectory = await ensureModelDirectory(defaultSettings, NEVER_ABORTED);
  let isBroken = true;
  const hubUrl = await startHttpServer(async (request, response) => {
    const bytes = await readFile(join(modelDirectory, request.url.split('/resolve/main/')[1]));
    response.writeHead(200, { 'content-length': bytes.length });
    if (!isBroken || !request.url.endsWith('.onnx')) response.end(bytes);
    else response.write(bytes.subarray(0, 100_000), () => response.destroy());
  });
  const cacheDirectory = await mkdtemp(join(tmpdir(), 'skillgraph-model-'));
  const embedder = new Embedder({
    ...parseEmbeddingSettings({ HF_ENDPOINT: hubUrl }),
    cacheDirectory,
  });
  onTestFinished(() => {
    embedder.close();
    return rm(cacheDirectory, { recursive: true });
  });

  embedder.start();
  await waitUntil(() => expect(embedder.lastError).toMatch(/could not be downloaded.*HF_ENDPOINT/));
  expect(
    (await readdir(cacheDirectory, { recursive: true })).filter((path) => path.endsWith('.onnx')),
  ).toEqual([]);
  isBroken = false;
  await waitUntil(() => expect(embedder.modelHandle?.dimensionCount).toBe(384));
});

it.each([
  [{ SKILLGRAPH_EMBEDDING_URL: 'localhost:8080' }, 'is not an http(s) address'],
  [{ SKILLGRAPH_EMBEDDING_URL: 'http://127.0.0.1/v1' }, 'without a model'],
])('the settings %j are rejected', (env, cause) => {
  expect(() => parseEmbeddingSettings(env)).toThrow(cause);
});
