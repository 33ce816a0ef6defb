import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';

/** Writes `message` to standard error, so that standard output contains only measurements. */
export function logProgress(message) {
  console.error(`[${process.uptime().toFixed(0).padStart(4)} s] ${message}`);
}

/** Prints the hardware, the Node version and the load average. */
export function printMachine() {
  const memoryGb = Math.round(totalmem() / 2 ** 30);
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memoryGb} GB, ` +
      `Node ${process.versions.node}, load average ${loadavg()[0].toFixed(1)}`,
  );
}

/** Formats a number with three significant digits, or as an integer from 100 on. */
export function formatValue(value) {
  if (typeof value !== 'number') return String(value ?? '');
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString('en-US', digits);
}

/** Prints `rows` as a Markdown table whose columns are their keys. */
export function printTable(title, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => formatValue(row[column])))];
  const widths = columns.map((_, index) => Math.max(3, ...lines.map((line) => line[index].length)));
  const separator = widths.map((width) => '-'.repeat(width));
  console.log(`\n${title}\n`);
  for (const line of lines.toSpliced(1, 0, separator)) {
    console.log(`| ${line.map((cell, index) => cell.padEnd(widths[index])).join(' | ')} |`);
  }
}
