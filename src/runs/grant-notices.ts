import type { Caller } from '../access/caller.ts';
import type { Authenticator } from '../authentication/authenticator.ts';
import type { Grant } from '../grants/grant.ts';
import type { CredentialClaim } from '../model/credential-claim.ts';
import { parseRunSettings } from './run-settings.ts';
import { parseSkillDirectives } from './skill-directives.ts';
import { resolveBuckets } from './tools/buckets.ts';
import { buildAdvisoryNotices, findIgnoredModelNotice } from './tools/tool-policy.ts';

/** Lists the directives that the agent ignores in all granted skills, or in `skillName` only. */
export async function listGrantNotices(
  authenticator: Authenticator,
  caller: Caller,
  grant: Grant,
  skillName?: string | null,
): Promise<string[]> {
  const settings = parseRunSettings(grant.agent.properties);
  const skills = grant.nodes
    .filter((skill) => skill.name === (skillName ?? skill.name))
    .map(parseSkillDirectives);
  const notices = skills.flatMap((skill) =>
    buildAdvisoryNotices(skill, settings).concat(findIgnoredModelNotice(skill, settings) ?? []),
  );
  if (settings.isPolicyEnforced && skills.some(({ bucketNames }) => bucketNames.length > 0)) {
    // The agent's roles must be able to read a bucket, in addition to the caller's.
    const claim: CredentialClaim = {
      ...caller.principal.claim,
      kind: 'run',
      agentId: grant.agent.id,
    };
    const agentCaller = await authenticator.createCaller(caller.tenant, claim, caller.credentialId);
    notices.push(...(await resolveBuckets(agentCaller, skills, grant)).notices);
  }
  return [...settings.warnings, ...notices.map(({ message }) => message)];
}
