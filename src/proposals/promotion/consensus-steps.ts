/** One step of the procedure that several runs have in common. */
export interface ProcedureStep {
  tool: string;
  /** The fraction of the runs that contain the step, always above 0.5. */
  runFraction: number;
}

/**
 * Returns the tool calls that occur in more than half of `sequences`, in majority order. Each
 * repeated call of a tool is a separate step, so "read, write, read" is preserved.
 */
export function computeConsensusSteps(sequences: string[][]): ProcedureStep[] {
  const calls = new Map<string, { tool: string; indexByRun: Map<number, number> }>();
  for (const [runIndex, sequence] of sequences.entries()) {
    const callCounts = new Map<string, number>();
    for (const [index, tool] of sequence.entries()) {
      callCounts.set(tool, (callCounts.get(tool) ?? 0) + 1);
      const key = `${tool} ${callCounts.get(tool)}`;
      calls.getOrInsert(key, { tool, indexByRun: new Map() }).indexByRun.set(runIndex, index);
    }
  }
  const majorityCalls = [...calls.values()].filter(
    ({ indexByRun }) => indexByRun.size * 2 > sequences.length,
  );

  // Copeland's method: a step ranks by the number of other steps that it precedes in most runs.
  const rankedSteps = majorityCalls.map(({ tool, indexByRun }) => {
    let [wins, margin] = [0, 0];
    for (const otherCall of majorityCalls) {
      let votes = 0;
      for (const [runIndex, index] of indexByRun) {
        votes += Math.sign((otherCall.indexByRun.get(runIndex) ?? index) - index);
      }
      wins += Math.sign(votes);
      margin += votes;
    }
    return { tool, runFraction: indexByRun.size / sequences.length, wins, margin };
  });
  return rankedSteps
    .sort((a, b) => b.wins - a.wins || b.margin - a.margin || (a.tool < b.tool ? -1 : 1))
    .filter(({ tool }, index) => tool !== rankedSteps[index - 1]?.tool)
    .map(({ tool, runFraction }) => ({ tool, runFraction }));
}
