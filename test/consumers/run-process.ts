import { execFile } from 'node:child_process';

/** Runs `command` until it exits. `output` is its standard output followed by standard error. */
export function runProcess(command, args, { cwd, env } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, NO_COLOR: '1', ...env }, maxBuffer: 2 ** 26 };
    execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, output: stdout + stderr }),
    ).stdin.end();
  });
}

/** Returns the standard output of `command`, or throws if its exit code is not 0. */
export async function runOrThrow(command, args, options) {
  const { code, stdout, output } = await runProcess(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${code}:\n${output}`);
  return stdout;
}
