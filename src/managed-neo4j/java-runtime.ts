import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ApplicationError } from '../common/errors.ts';

const MIN_JAVA_VERSION = 25;
const INSTALL_HINT =
  `install a Java runtime (JRE) ${MIN_JAVA_VERSION} or later, or run \`docker compose up\` instead; ` +
  'to use an existing database, set NEO4J_URI';

export interface JavaRuntime {
  command: string;
  /** The last line of `java -version`, which names the virtual machine and its build. */
  vmDescription: string;
}

/** Returns the first supported Java runtime: the one in `JAVA_HOME`, then the one on `PATH`. */
export async function requireJavaRuntime(
  env: NodeJS.ProcessEnv = process.env,
): Promise<JavaRuntime> {
  const commands = env.JAVA_HOME ? [join(env.JAVA_HOME, 'bin', 'java'), 'java'] : ['java'];
  let cause = 'no Java was found';
  for (const command of commands) {
    const output = await promisify(execFile)(command, ['-version'], { env }).catch(() => undefined);
    const banner = output?.stderr ?? '';
    // Java 8 reports its version as "1.8".
    const version = banner.match(/version "(?:1\.)?(\d+)/)?.[1];
    if (version === undefined) continue;
    if (Number(version) >= MIN_JAVA_VERSION) {
      return { command, vmDescription: banner.trim().split('\n').at(-1) ?? '' };
    }
    cause = `${command} is Java ${version}`;
  }
  throw new ApplicationError(
    'UNAVAILABLE',
    `The managed Neo4j needs Java ${MIN_JAVA_VERSION} or later, and ${cause}; ${INSTALL_HINT}`,
  );
}
