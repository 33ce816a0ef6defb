import { createToken } from '../../authentication/tokens.ts';
import { DEFAULT_TENANT } from '../../common/tenant-name.ts';
import { parseAddress } from '../../model/address.ts';
import type { Application } from '../../server/application.ts';
import { createSignInLink } from '../../server/console/sign-in.ts';
import { installDemoPackage } from '../../server/seeds.ts';
import type { AdminToken } from './admin-token.ts';

const DEMO_AGENT_PATH = '/agents/support';

interface StartupBannerOptions {
  url: string;
  token: AdminToken;
  demo?: boolean;
}

/** Installs the demo if `demo` is set, and returns the text that `serve` prints when ready. */
export async function formatStartupBanner(
  application: Application,
  { url, token, demo }: StartupBannerOptions,
): Promise<string> {
  // The sign-in link grants admin access, and a supervised server's output goes to shared logs.
  const includesSignInLink = demo || process.stdout.isTTY;
  return [
    `Skillgraph is ready at ${url}`,
    `  Console      ${includesSignInLink ? createSignInLink(application, url, token.secret) : `${url}/`}`,
    `  GraphQL      ${url}/graphql`,
    `  MCP          ${url}/mcp`,
    `  Admin token  in ${token.source}`,
    ...(demo ? await setUpDemo(application, url) : []),
  ].join('\n');
}

async function setUpDemo({ authenticator }: Application, url: string): Promise<string[]> {
  const admin = await authenticator.createAdminCaller(DEFAULT_TENANT);
  await installDemoPackage(admin);
  const { secret } = await createToken(admin, {
    agent: parseAddress(DEMO_AGENT_PATH),
    label: 'printed by serve --demo',
    expiresIn: '1d',
  });
  const query = 'mutation { loadSkill(name: "refund-reply") { success name body } }';
  return [
    '',
    `Load a skill as the agent ${DEMO_AGENT_PATH} (this token expires in 1 day):`,
    '',
    `curl -s ${url}/graphql -H 'Authorization: Bearer ${secret}' -H 'Content-Type: application/json' -d '${JSON.stringify({ query })}'`,
  ];
}
