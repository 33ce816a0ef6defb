import type { Address } from './address.ts';

export interface StepLocator {
  flow: Address;
  id: string;
}

/** Identifies a user by `nodeId`, or by `userId` with the identity provider's claims. */
export interface UserClaim {
  nodeId?: string;
  userId?: string;
  email?: string;
  groups?: string[];
}

/** The identity that a verified credential asserts. Permissions are resolved from the graph. */
export interface CredentialClaim {
  kind: 'admin' | 'user' | 'agent' | 'run';
  agentId?: string;
  /** With `agentId`, the user on whose behalf the agent acts. */
  user?: UserClaim;
  step?: StepLocator;
  /** The hash of a stored token. The claim is valid only while that token is active. */
  token?: string;
}
