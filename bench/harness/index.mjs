export * from './cleanup.mjs';
export * from './load.mjs';
export * from './options.mjs';
export * from './program.mjs';
export * from './report.mjs';
export * from './server.mjs';
export * from './skills.mjs';
export * from './timing.mjs';
