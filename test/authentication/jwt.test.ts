import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { Authenticator } from '../../src/authentication/authenticator.ts';
import { registerJwtVerifier } from '../../src/authentication/jwt.ts';
import { parseOidcSettings } from '../../src/platform/config.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const keys = await generateKeyPair('ES256');
const jwks = { keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'one' }] };
const issuerServer = createServer(({ url }, response) => {
  const documents = {
    '/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
    '/keys': jwks,
  };
  response.writeHead(documents[url] ? 200 : 500).end(JSON.stringify(documents[url]));
});
await once(issuerServer.listen(0, '127.0.0.1'), 'listening');
const issuer = `http://127.0.0.1:${issuerServer.address().port}`;
const SETTINGS = { SKILLGRAPH_OIDC_ISSUER: issuer, SKILLGRAPH_OIDC_AUDIENCE: 'skills' };
let admin;

beforeAll(async () => {
  registerJwtVerifier(
    server.app.authenticator,
    parseOidcSettings({ ...SETTINGS, SKILLGRAPH_OIDC_TENANT_CLAIM: 'org' }),
  );
  admin = await server.createTenant();
});
afterEach(() => vi.useRealTimers());
afterAll(() => issuerServer.close());

function buildClaims(overrides) {
  const exp = Math.floor(Date.now() / 1000) + 30;
  return { iss: issuer, aud: 'skills', sub: 'someone', org: admin.tenant, exp, ...overrides };
}

function signJwt(overrides, key = keys.privateKey, header = {}) {
  return new SignJWT(buildClaims(overrides))
    .setProtectedHeader({ alg: 'ES256', kid: 'one', ...header })
    .sign(key);
}

const fetchViewer = (jwt) => admin.withToken(jwt).postGraphql('{ viewer { actor tenant roles } }');

test("claims give the tenant, the user and groups, and the tenant's nodes give the roles", async () => {
  const jwt = await signJwt({ sub: 'member', groups: ['staff'], roles: ['admin'] });
  const listRoles = async () => (await fetchViewer(jwt)).data?.viewer.roles;
  expect((await fetchViewer(jwt)).data.viewer).toEqual({
    actor: 'member',
    tenant: admin.tenant,
    roles: [],
  });
  await admin.executeQuery(
    'mutation { saveGroup(input: { groupId: "staff", roles: ["skill_reader"] }) { path } }',
  );
  expect(await listRoles()).toEqual(['skill_reader']);
  await admin.executeQuery(
    'mutation { saveUser(input: { userId: "member", roles: ["viewer"] }) { path } }',
  );
  expect(await listRoles()).toEqual(['skill_reader', 'viewer']);
  await admin.executeQuery(
    'mutation { saveUser(input: { userId: "member", enabled: false }) { path } }',
  );
  expect((await fetchViewer(jwt)).status).toBe(401);
});

test('an email address that is not verified satisfies no condition', async () => {
  await admin.createSkill('/internal');
  await admin.createRole('insiders', [
    { path: '/**', operations: ['read'], condition: "auth.email.endsWith('@example.com')" },
  ]);
  await admin.executeQuery(
    'mutation { saveGroup(input: { groupId: "all", roles: ["insiders"] }) { path } }',
  );
  const canReadSkill = async (email_verified) => {
    const jwt = await signJwt({ groups: 'all', email: 'a@example.com', email_verified });
    return (
      (await admin.withToken(jwt).executeQuery('{ skill(path: "/internal") { path } }')).skill !==
      null
    );
  };
  expect([await canReadSkill(true), await canReadSkill(false)]).toEqual([true, false]);
});

test('a JWT that is invalid in any way is rejected', async () => {
  const publicKeyAsSecret = Buffer.from(JSON.stringify(jwks.keys[0]));
  const invalidJwts = {
    issuer: signJwt({ iss: `${issuer}/other` }),
    audience: signJwt({ aud: 'other' }),
    expired: signJwt({ exp: 1 }),
    'no expiry': signJwt({ exp: undefined }),
    'not yet valid': signJwt({ nbf: 2 ** 32 }),
    'no subject': signJwt({ sub: undefined }),
    'a reserved id': signJwt({ sub: 'admin-token' }),
    'no tenant': signJwt({ org: undefined }),
    'an unknown tenant': signJwt({ org: 'nowhere' }),
    groups: signJwt({ groups: { staff: true } }),
    'another key': signJwt({}, (await generateKeyPair('ES256')).privateKey),
    'an unknown key': signJwt({}, keys.privateKey, { kid: 'two' }),
    'a shared secret': signJwt({}, publicKeyAsSecret, { alg: 'HS256' }),
    unsigned: new UnsecuredJWT(buildClaims({})).encode(),
  };
  for (const [description, jwt] of Object.entries(invalidJwts))
    expect((await fetchViewer(await jwt)).status, description).toBe(401);
  expect((await fetchViewer(await signJwt({}))).status).toBe(200);
});

test('a JWT expires while its signature is cached', async () => {
  const jwt = await signJwt({});
  expect((await fetchViewer(jwt)).status).toBe(200);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 31_000 });
  expect((await fetchViewer(jwt)).status).toBe(401);
});

test('without a tenant claim the tenant is fixed, and without keys no JWT is accepted', async () => {
  const createAuthenticator = (settings) => {
    const authenticator = new Authenticator(server.app.graph, 'unused', {
      resolveGrant: async () => null,
    });
    registerJwtVerifier(
      authenticator,
      parseOidcSettings({ ...SETTINGS, SKILLGRAPH_OIDC_TENANT: admin.tenant, ...settings }),
    );
    return authenticator;
  };
  const jwt = await signJwt({ org: 'default' });
  expect((await createAuthenticator({}).authenticate(jwt)).tenant).toBe(admin.tenant);
  const authenticatorWithoutKeys = createAuthenticator({
    SKILLGRAPH_OIDC_JWKS_URL: `${issuer}/broken`,
  });
  await expect(authenticatorWithoutKeys.authenticate(jwt)).rejects.toMatchObject({
    code: 'UNAVAILABLE',
  });
});

test('settings that would be unsafe are rejected at start-up', () => {
  const createParseCall = (settings) => () => parseOidcSettings(settings);
  expect(createParseCall({ SKILLGRAPH_OIDC_ISSUER: issuer })).toThrow('SKILLGRAPH_OIDC_AUDIENCE');
  expect(
    createParseCall({ ...SETTINGS, SKILLGRAPH_OIDC_ISSUER: 'http://localhost.invalid' }),
  ).toThrow('use https');
  expect(createParseCall({ ...SETTINGS, SKILLGRAPH_OIDC_ISSUER: 'nonsense' })).toThrow(
    'give a URL',
  );
});
