/** A job that finishes within this delay prints no progress. */
const INITIAL_DELAY_MS = 1_000;
/** On a terminal the line is overwritten. In a log each update adds a line. */
const UPDATE_INTERVAL_MS = process.stderr.isTTY ? 100 : 5_000;

export function createProgressReporter(): { show(formatText: () => string): void; clear(): void } {
  const { stderr } = process;
  let nextUpdateTime = performance.now() + Math.max(INITIAL_DELAY_MS, UPDATE_INTERVAL_MS);
  let isShown = false;
  const clear = (): void => {
    if (isShown) stderr.write('\r\u001b[K');
    isShown = false;
  };
  return {
    clear,
    show(formatText) {
      if (performance.now() < nextUpdateTime) return;
      nextUpdateTime = performance.now() + UPDATE_INTERVAL_MS;
      clear();
      stderr.write(stderr.isTTY ? formatText() : `${formatText()}\n`);
      isShown = stderr.isTTY === true;
    },
  };
}
