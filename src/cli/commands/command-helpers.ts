import { type Command, InvalidArgumentError } from 'commander';
import { ApplicationError } from '../../common/errors.ts';
import type { JsonOption } from '../output.ts';

export interface NodeCommandOptions extends JsonOption {
  workspace?: string;
}

/** Adds a subcommand that accepts `--json`. */
export function addJsonCommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--json', 'print JSON');
}

/** Adds a subcommand that accepts `--json` and `--workspace`. */
export function addNodeCommand(parent: Command, usage: string, description: string): Command {
  const command = addJsonCommand(parent, usage, description);
  return command.option('--workspace <name>', 'the workspace (default: functions)');
}

export function parseCount(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a non-negative integer of at most 9 digits.');
}

/** Accumulates the values of a repeatable option. */
export function collectOptionValues(value: string, previousValues: string[] = []): string[] {
  return [...previousValues, value];
}

/** Like `collectOptionValues`, but splits `value` at commas and omits empty items. */
export function collectCommaSeparatedValues(
  value: string,
  previousValues: string[] = [],
): string[] {
  return [...previousValues, ...value.split(',').flatMap((item) => item.trim() || [])];
}

export function validateStepOptions({ flow, step }: { flow?: string; step?: string }): void {
  if ((flow === undefined) === (step === undefined)) return;
  const message = flow === undefined ? '--step requires --flow' : '--flow requires --step';
  throw new ApplicationError('BAD_INPUT', `${message}; pass both options`);
}
