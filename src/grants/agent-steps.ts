import type { Caller } from '../access/caller.ts';
import { getSteps, type VisibleStep } from '../access/graph-view.ts';
import type { VisibleNode } from '../access/visible-node.ts';
import { FLOW, listAliases } from '../model/node.ts';
import { getStepAgentReference } from '../model/steps.ts';

/** Returns, for each of `agents`, the steps of readable flows that reference it. */
export async function listStepsByAgent(
  caller: Caller,
  agents: readonly VisibleNode[],
): Promise<VisibleStep[][]> {
  const flows = (await caller.listVisibleNodes()).filter((node) => node.nodeType === FLOW);
  const stepsByTarget = Map.groupBy(
    flows.flatMap(getSteps),
    (step) => getStepAgentReference(step)?.target,
  );
  return agents.map((agent) =>
    [agent.address, ...listAliases(agent)].flatMap((target) => stepsByTarget.get(target) ?? []),
  );
}
