import { execSync } from 'node:child_process';

/** Vitest's global setup. Commands run from dist/, so it must be current. */
export default function compileProject() {
  execSync('npm run --silent compile', { stdio: 'inherit' });
}
