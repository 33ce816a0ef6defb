export type { Json } from '../formats/properties.ts';
export { SkillgraphError } from './connection.ts';
export { type MovedCopy, PullError, type PullReport } from './pull/report.ts';
export type { Run, StartRunInput } from './run.ts';
export { Skillgraph, type SkillgraphOptions } from './skillgraph.ts';
export type { FileResult, LoadResult, Skill, Skills } from './skills.ts';
export type { GuardOptions, PolicyViolation, Tool } from './tool-guard.ts';
