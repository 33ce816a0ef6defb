// Row-level security: what a condition costs a load, filtered lists and searches in a large tenant,
// the latency of rejections, and the race of changes against readers on two servers.
import { runRace } from './access/race.mjs';
import * as bench from './harness/index.mjs';

const options = bench.parseOptions({
  parts: 'load,refusals,race,scale',
  seconds: 2,
  changes: 10_000,
  skills: 100_000,
});

const env = {
  ...(process.env.NEO4J_URI ? {} : (await bench.startDatabase()).env),
  SKILLGRAPH_EMBEDDING_MODEL: 'off',
};
const server = await bench.startServer({ env });
const tenantSuffix = Date.now().toString(36);

/** Creates a tenant, and returns a client for it on each of `servers`. */
async function createTenantClients(name, ...servers) {
  const tenant = `${name}-${tenantSuffix}`;
  await bench.createTenant(server, tenant);
  return servers.map(({ executeQuery, buildRequest, runCli }) => ({
    executeQuery: (query, variables, caller) =>
      executeQuery(query, variables, { tenant, ...caller }),
    buildRequest: (query, variables, caller) =>
      buildRequest(query, variables, { tenant, ...caller }),
    runCli: (args) => runCli(args, { env: { SKILLGRAPH_TENANT: tenant } }),
  }));
}

async function createConditionalToken(admin, kind, id, condition) {
  const permissions = [{ path: '/**', operations: ['read'], workspace: 'functions', condition }];
  await admin.executeQuery('mutation ($input: RoleInput!) { saveRole(input: $input) { roleId } }', {
    input: { roleId: id, permissions },
  });
  const skills = kind === 'agent' ? ['--skill', '/library'] : [];
  await admin.runCli([kind, 'create', id, '--role', id, ...skills]);
  return (await admin.runCli(['token', 'create', `--${kind}`, id])).trim();
}

const importSkills = (admin, skills) =>
  admin.runCli(['import', bench.writeSkills(skills), '--to', '/library']);

async function benchmarkLoad() {
  const [admin] = await createTenantClients('load', server);
  await importSkills(admin, bench.generateSkills(40));
  const roles = {
    plain: undefined,
    conditional:
      "node.name.matches('^skill-[0-9]+$') && !has(node.secret) && 'conditional' in auth.roles",
  };
  const targets = [];
  for (const [role, condition] of Object.entries(roles)) {
    const token = await createConditionalToken(admin, 'agent', role, condition);
    const requests = Array.from({ length: 40 }, (_, index) =>
      admin.buildRequest(bench.LOAD_SKILL, { name: `skill-${index}` }, { token }),
    );
    targets.push({
      role,
      requests,
      expectedText: '"success":true',
      seconds: options.seconds,
      pid: server.pid,
      samples: [],
    });
  }
  await bench.warmUp(targets[0], { maxSeconds: 4 });
  // Interleaved, so that a drift in the machine's speed affects both equally.
  for (const targetIndex of [0, 1, 1, 0, 0, 1])
    targets[targetIndex].samples.push(await bench.runLoad(targets[targetIndex]));
  const getMedian = ({ samples }, key) => bench.computeMedian(samples.map((sample) => sample[key]));
  bench.printTable(
    'A warm loadSkill (target: a conditional role keeps 90% of the rate)',
    targets.map((target) => ({
      role: target.role,
      'requests/s': getMedian(target, 'rate'),
      '%': (100 * getMedian(target, 'rate')) / getMedian(targets[0], 'rate'),
      'CPU µs': getMedian(target, 'cpuMicros'),
    })),
  );
}

async function benchmarkRejections() {
  const rateLimitedServer = await bench.startServer({
    env: { ...env, SKILLGRAPH_RATE_LIMIT: '0.001' },
  });
  await rateLimitedServer.executeQuery('{ __typename }');
  const repeatText = (count, formatPart) =>
    Array.from({ length: count }, (_, index) => formatPart(index)).join(' ');
  const limitCases = [
    [
      'depth',
      server,
      `{ skill(path: "/s") { ${'references { node { '.repeat(400)} id ${'} } '.repeat(400)} } }`,
    ],
    ['repeated field', server, `{ ${'viewer { actor } '.repeat(450)} }`],
    ['alias', server, `{ ${repeatText(900, (index) => `a${index}: __typename`)} }`],
    ['token', server, `{ ${'__typename '.repeat(10_000)} }`],
    ['length', server, `${'#\n'.repeat(1_000_000)}{ __typename }`],
    ['cost', server, '{ skills(first: 1000) { nodes { versions(first: 1000) { body } } } }'],
    ['page size', server, '{ skills(first: 1000000) { totalCount } }'],
    ['body size', server, `{ __typename } # ${'x'.repeat(5 * 2 ** 20)}`],
    ['rate', rateLimitedServer, '{ __typename }'],
  ];
  const rows = [];
  for (const [limit, target, query] of limitCases) {
    const { url, ...init } = target.buildRequest(query);
    const { median, max } = await bench.timeRepeatedly(
      async () => {
        const text = await (await fetch(url, init)).text();
        if (!text.includes(`${limit} limit`)) throw new Error(`${limit}: ${text.slice(0, 300)}`);
      },
      { maxCount: 10, warmupCount: 1 },
    );
    rows.push({ limit, 'median ms': median, 'max ms': max });
  }
  await rateLimitedServer.stop();
  bench.printTable(
    'Rejections, including the time to send the request (target: under 50 ms)',
    rows,
  );
}

async function benchmarkRace() {
  const secondServer = await bench.startServer({ env });
  const servers = await createTenantClients('race', server, secondServer);
  const { ms, result } = await bench.timeOnce(() =>
    runRace({ writers: servers, readers: servers, changeCount: options.changes, lanesPerKind: 2 }),
  );
  await secondServer.stop();
  const rows = Object.entries(result).map(([change, counts]) => ({
    change,
    changes: counts.changeCount,
    verified: counts.verifiedCount,
    stale: counts.staleCount,
  }));
  bench.printTable(
    `Changes against readers on two servers, in ${Math.round(ms / 1000)} s (target: none stale)`,
    rows,
  );
  if (rows.some(({ stale }) => stale > 0)) process.exitCode = 1;
}

async function benchmarkLargeTenant() {
  const [admin] = await createTenantClients('scale', server);
  const count = options.skills;
  const ownedIndexes = Array.from({ length: 5 }, (_, index) =>
    Math.floor(((index + 0.5) * count) / 5),
  );
  const skills = [...bench.generateSkills(count, { bodyBytes: 300 })];
  const labelledSkills = skills.map((skill, index) => ({
    ...skill,
    text: skill.text.replace(
      '\n',
      `\nteam: ${index % 2 ? 'odd' : 'even'}\nowner: ${ownedIndexes.includes(index) ? 'five' : 'other'}\n`,
    ),
  }));
  bench.logProgress(`importing ${count} skills`);
  await importSkills(admin, labelledSkills);

  const rows = [];
  for (const [id, condition, readableCount, getExpectedIndex] of [
    ['five', 'node.owner == auth.user_id', 5, (index) => ownedIndexes[index % 5]],
    [
      'half',
      "node.team == 'even'",
      Math.ceil(count / 2),
      (index) => (index * 7_918) % (count - (count % 2)),
    ],
  ]) {
    const token = await createConditionalToken(admin, 'user', id, condition);
    const operations = {
      async 'first page'() {
        const query =
          '{ skills(under: "/library", first: 100) { totalCount nodes { path name description } } }';
        const { totalCount } = (await admin.executeQuery(query, {}, { token })).skills;
        if (totalCount !== readableCount) throw new Error(`${id} reads ${totalCount} skills`);
      },
      async search(index) {
        const { name, description } = skills[getExpectedIndex(index)];
        const { searchSkills } = await admin.executeQuery(
          'query ($query: String!) { searchSkills(query: $query) { score skill { path name } } }',
          { query: description.split(' ').slice(2, 12).join(' ') },
          { token },
        );
        if (!searchSkills.some(({ skill }) => skill.name === name))
          throw new Error(`${id} does not find ${name}`);
      },
    };
    for (const [request, sendRequest] of Object.entries(operations)) {
      const firstCall = await bench.timeOnce(() => sendRequest(0));
      const { median, p99 } = await bench.timeRepeatedly(sendRequest, {
        maxCount: 50,
        maxSeconds: 4,
      });
      rows.push({
        'readable skills': readableCount,
        request,
        'first ms': firstCall.ms,
        'median ms': median,
        'p99 ms': p99,
      });
    }
  }
  bench.printTable(
    `Under a condition, in a tenant of ${count} skills (target: a median under 50 ms)`,
    rows,
  );
}

bench.printMachine();
const parts = {
  load: benchmarkLoad,
  refusals: benchmarkRejections,
  race: benchmarkRace,
  scale: benchmarkLargeTenant,
};
for (const name of bench.parseChoices(options, 'parts', Object.keys(parts))) {
  bench.logProgress(name);
  await parts[name]();
}
