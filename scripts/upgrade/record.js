// Records what a release stores and answers, as a fixture for test/upgrade. CONTRIBUTING.md says
// when and how: node scripts/upgrade/record.js <folder of the built release> <name of the fixture>
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { startInstance, startLink, startMysql, startRedis, stopAll } from '../harness/index.js';
import { reportingErrors, SetupError } from '../setup/command.js';
import { dumpDataDir, dumpMysql, dumpRedis, logStatements } from './dump.js';
import { FIXTURES } from './fixture.js';
import { ask, awaitPendingWrites, questionsAbout } from './questions.js';
import { crashWithPendingWrites, runShop } from './story.js';

/** Instances put their host's name in Redis, and a fixture is published. */
const HIDE_HOSTNAME = `data:text/javascript,${encodeURIComponent(`
  import os from 'node:os';
  import { syncBuiltinESMExports } from 'node:module';
  os.hostname = () => 'release';
  syncBuiltinESMExports();`)}`;

async function record(entry, own) {
  // No test's server has this id, so none takes the recorded binlog position for its own.
  const mysql = own(await startMysql({ args: ['--server-id=1'] }));
  const redis = own(await startRedis());
  const redisLink = own(await startLink(redis));
  await logStatements(mysql);
  const instance = own(
    await startInstance({ mysql, redis: redisLink, entry, nodeArgs: ['--import', HIDE_HOSTNAME] }),
  );

  const story = await runShop({ instance, mysql });
  const questions = questionsAbout(story);
  // These reads fill the caches with values in the release's shape.
  for (const question of questions.filter(({ warms }) => warms)) await ask(instance.api, question);
  await crashWithPendingWrites({ instance, mysql, redisLink }, story);
  const stored = {
    ...(await dumpMysql(mysql)),
    redis: await dumpRedis(redis),
    files: await dumpDataDir(instance.dataDir),
  };

  // The release is asked after the dump, since a read of the feed changes what is stored.
  await redisLink.heal();
  await instance.start();
  await awaitPendingWrites(instance.api, story);
  const answers = [];
  for (const { warms, ...question } of questions) {
    answers.push({ ...question, ...(await ask(instance.api, question)) });
  }
  return { ...stored, story, answers };
}

async function saveFixture(folder, { schema, rows, redis, files, story, answers }) {
  const toLines = (items) => items.map((item) => `${JSON.stringify(item)}\n`).join('');
  const style = { ...(await resolveConfig(path.join(folder, 'story.json'))), parser: 'json' };
  const contents = {
    'schema.sql': schema,
    'rows.sql': rows,
    'redis.jsonl': toLines(redis),
    'answers.jsonl': toLines(answers),
    'story.json': await format(JSON.stringify(story), style),
    ...Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`data/${name}`, bytes])),
  };
  for (const [name, content] of Object.entries(contents)) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), content);
  }
}

await reportingErrors(async () => {
  const [release, name] = process.argv.slice(2);
  if (!name) throw new SetupError('Usage: node scripts/upgrade/record.js <built release> <name>');
  const entry = path.resolve(release, 'dist/main.js');
  if (!existsSync(entry)) throw new SetupError(`There is no ${entry}. Build the release first.`);
  const folder = path.join(FIXTURES, name);
  if (existsSync(folder)) throw new SetupError(`${folder} exists. Give each release its own name.`);

  const started = [];
  const own = (server) => {
    started.push(server);
    return server;
  };
  await saveFixture(folder, await record(entry, own).finally(() => stopAll(started)));
  console.log(`Wrote ${folder}.`);
});
