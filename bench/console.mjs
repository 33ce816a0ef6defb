// The web console in Chromium: the time until the library is usable, the latency from a keystroke
// to its results, and the frame time while scrolling a long list.
import { chromium } from '@playwright/test';
import * as bench from './harness/index.mjs';

const options = bench.parseOptions({ large: 100_000, loads: 10, queries: 12, rows: 2000 });
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM_PATH ?? '/usr/bin/chromium',
});
bench.registerCleanup(() => browser.close());
const measurements = [];

function recordMeasurement(metric, target, values) {
  measurements.push({
    metric,
    target,
    median: bench.computeMedian(values),
    p95: bench.computeQuantile(values, 0.95),
    count: values.length,
  });
}

/** Opens the library with an empty cache. Returns the `page` and the `ms` until rows are painted. */
async function openLibrary({ url, adminToken }) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript((token) => {
    localStorage.setItem('skillgraph.token', token);
    const waitForFrame = () => new Promise((resolve) => requestAnimationFrame(resolve));
    window.waitForPaint = async (predicate) => {
      do await waitForFrame();
      while (!predicate());
      // A task that is queued in a frame runs after that frame's paint.
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now();
    };
    window.usableTime = window.waitForPaint(() => document.querySelector('.skill-row'));
  }, adminToken);
  await page.goto(url, { waitUntil: 'commit' });
  return { page, ms: await page.evaluate(() => window.usableTime) };
}

async function timeLoads(server, loadCount) {
  const durations = [];
  // The first page load is a warm-up.
  for (let index = 0; index <= loadCount; index++) {
    const { page, ms } = await openLibrary(server);
    durations.push(ms);
    await page.close();
  }
  return durations.slice(1);
}

/** Types each text a key at a time, and times each key until the results for it are painted. */
async function timeKeystrokes(page, texts) {
  const durations = [];
  await page.evaluate(() => {
    const searchInput = document.querySelector('[type=search]');
    const hasResults = () =>
      document.querySelector('search').dataset.resultQuery === searchInput.value;
    searchInput.addEventListener('keydown', ({ timeStamp }) => {
      window.keystrokeLatency = window
        .waitForPaint(hasResults)
        .then((paintTime) => paintTime - timeStamp);
    });
  });
  for (const text of texts) {
    await page.getByRole('searchbox').fill('');
    for (const key of text) {
      await page.keyboard.press(key);
      durations.push(await page.evaluate(() => window.keystrokeLatency));
    }
    if ((await page.locator('.skill-row').count()) === 0)
      throw new Error(`Nothing was found for "${text}"`);
  }
  return durations;
}

/** Scrolls by two rows per frame, and returns the frame durations and the row counts. */
function scrollList(page, rows) {
  return page.evaluate(async (rowCount) => {
    const list = document.querySelector('.skill-list');
    const height = list.querySelector('li').offsetHeight;
    const frames = [];
    let maxRenderedRows = 0;
    let previousTime = await new Promise((resolve) => requestAnimationFrame(resolve));
    while (list.scrollTop < rowCount * height) {
      list.scrollBy(0, 2 * height);
      const now = await new Promise((resolve) => requestAnimationFrame(resolve));
      frames.push(now - previousTime);
      previousTime = now;
      maxRenderedRows = Math.max(maxRenderedRows, list.querySelectorAll('li').length);
    }
    return { frames, maxRenderedRows, fetchedRowCount: list.scrollHeight / height };
  }, rows);
}

async function importSkills(server, skills) {
  await server.runCli(['import', bench.writeSkills(skills), '--to', '/library']);
  return (await server.executeQuery('{ skills(first: 0) { totalCount } }')).skills.totalCount;
}

function pickQueries() {
  const random = bench.createSeededRandom(1);
  const candidates = options.corpus
    ? bench
        .readCorpusQueries(options.corpus)
        .filter(({ relevant }) => relevant.length > 0)
        .map(({ query }) => query)
    : bench.createRange(100).map(() => bench.generateWords(random, 6));
  const typeableQueries = candidates
    .map((text) => text.slice(0, 24).trim())
    .filter((text) => /^[\w ]{12,}$/.test(text));
  return bench.createRange(options.queries + 2).map(() => bench.pickItem(typeableQueries, random));
}

const database = process.env.NEO4J_URI ? {} : await bench.startDatabase();
const server = await bench.startServer({ env: database.env });
const skillCount = await importSkills(
  server,
  options.corpus ? bench.readCorpusSkills(options.corpus) : bench.generateSkills(4000),
);
bench.logProgress(`Waiting for ${skillCount} skills to be embedded`);
const mode = (await bench.waitForEmbeddings(server)) ? 'hybrid' : 'full-text';
recordMeasurement(
  `library of ${skillCount} usable, empty cache (ms)`,
  'under 1,000',
  await timeLoads(server, options.loads),
);
const { page } = await openLibrary(server);
const bytes = await page.evaluate(async () => {
  await document.fonts.ready;
  const files = performance
    .getEntries()
    .filter((entry) => entry.initiatorType && entry.initiatorType !== 'fetch');
  return files.reduce((sum, file) => sum + file.transferSize, 0);
});
recordMeasurement('first load, gzipped, with the font (KB)', 'under 250', [bytes / 1000]);
const texts = pickQueries();
const warmupKeyCount = texts[0].length + texts[1].length;
recordMeasurement(
  `keystroke to results, ${mode} (ms)`,
  'under 100',
  (await timeKeystrokes(page, texts)).slice(warmupKeyCount),
);
await page.close();
await server.stop();

if (options.large > skillCount) {
  bench.logProgress(`Growing the library to ${options.large} skills`);
  const large = await bench.startServer({
    env: { ...database.env, SKILLGRAPH_EMBEDDING_MODEL: 'off' },
  });
  const total = await importSkills(
    large,
    bench.generateSkills(options.large - skillCount, { startIndex: 4000, bodyBytes: 40 }),
  );
  recordMeasurement(`library of ${total} usable, empty cache (ms)`, '', await timeLoads(large, 3));
  const { frames, maxRenderedRows, fetchedRowCount } = await scrollList(
    (await openLibrary(large)).page,
    options.rows,
  );
  recordMeasurement(`frame while scrolling ${options.rows} rows (ms)`, '', frames);
  recordMeasurement('rows fetched by then', `far below ${total}`, [fetchedRowCount]);
  recordMeasurement('maximum number of rendered rows', '', [maxRenderedRows]);
}

bench.printMachine();
bench.printTable('The web console', measurements);
