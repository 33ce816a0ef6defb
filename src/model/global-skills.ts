import { type Address, getParentAddress } from './address.ts';

export const INSTALLATION_SKILLS_ADDRESS: Address = 'functions:/local/skills';
export const PACKAGE_SKILLS_ADDRESS: Address = 'functions:/skills';

/** Whether a skill at `address` is granted to every agent that uses global skills. */
export function isGlobalSkillAddress(address: Address): boolean {
  const parentAddress = getParentAddress(address);
  return parentAddress === INSTALLATION_SKILLS_ADDRESS || parentAddress === PACKAGE_SKILLS_ADDRESS;
}
