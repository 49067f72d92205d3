import { DataSource } from 'typeorm';
import fc from 'fast-check';
import { startApp } from '../support/app.js';
import { useServers } from '../support/index.js';
import { Note, NOTES_TABLE } from './notes.js';

const servers = useServers({ topology: 'single', sharedMysql: true });
let app, plain: DataSource, withModule: DataSource;

beforeAll(async () => {
  await servers.mysql.query(NOTES_TABLE);
  app = await startApp({ ...servers, entities: [Note], typeorm: { poolSize: 20 } });
  withModule = app.get(DataSource);
  plain = await new DataSource(withModule.options).initialize();
});
afterAll(() => Promise.all([app.close(), plain.destroy()]));

/** Each new row has an id of its own, so no two transactions of a program wait for each other. */
const WRITES = {
  insert: (manager, id) => manager.getRepository(Note).insert({ id, value: 0 }),
  save: (manager, id) => manager.getRepository(Note).save({ id, value: 0 }),
  builder: (manager, id) =>
    manager.createQueryBuilder().insert().into(Note).values({ id, value: 0 }).execute(),
  query: (manager, id) => manager.query('INSERT INTO notes (id) VALUES (?)', [id]),
  refused: (manager, id) => manager.query('INSERT INTO notes VALUES (?, NULL)', [id]),
  deadlock: (manager) => manager.query(`SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213`),
  count: (manager) => manager.count(Note),
};

const { program } = fc.letrec((tie) => {
  // Which enclosing manager to use: 0 is the data source's own, and the last is the innermost.
  const through = fc.nat(3);
  const isolation = fc.constantFrom(undefined, 'READ COMMITTED', 'READ UNCOMMITTED');
  const body = tie('program');
  const write = fc.constantFrom(...Object.keys(WRITES), 'insert', 'save', 'count');
  const step = fc.oneof(
    { maxDepth: 3, depthIdentifier: 'step' },
    { weight: 6, arbitrary: fc.record({ write, through }) },
    { weight: 1, arbitrary: fc.constant({ fail: true }) },
    { weight: 5, arbitrary: fc.record({ transaction: body, through, isolation }) },
    { weight: 1, arbitrary: fc.record({ runner: body, commits: fc.boolean() }) },
  );
  return {
    program: fc.array(fc.tuple(step, fc.constantFrom(true, true, false)), {
      minLength: 1,
      maxLength: 3,
    }),
  };
});

/** Runs a program, and returns what each step saw and the rows that are left. */
async function outcomeOf(steps, dataSource: DataSource) {
  const seen: unknown[] = [];
  let id = 0;

  async function runStep(step, managers) {
    const manager = managers[Math.min(step.through, managers.length - 1)];
    if (step.fail) throw new Error('thrown');
    if (step.write) {
      const result = await WRITES[step.write](manager, ++id);
      return seen.push(step.write === 'count' ? result : id);
    }
    if (step.transaction) {
      return manager.transaction(step.isolation, (inner) =>
        runAll(step.transaction, [...managers, inner]),
      );
    }
    const runner = dataSource.createQueryRunner();
    await runner.startTransaction();
    try {
      await runAll(step.runner, [...managers, runner.manager]);
    } finally {
      await (step.commits ? runner.commitTransaction() : runner.rollbackTransaction());
      await runner.release();
    }
  }

  async function runAll(list, managers) {
    for (const [step, isCaught] of list) {
      await runStep(step, managers).catch((error) => {
        seen.push(error.message);
        if (!isCaught) throw error;
      });
    }
  }

  await servers.mysql.query('DELETE FROM notes');
  await runAll(steps, [dataSource.manager]).catch(() => {});
  return { seen, rows: await servers.mysql.query('SELECT id FROM notes ORDER BY id') };
}

it.each([
  ['no subscriber', []],
  ['a subscriber', [{ afterInsert() {} }]],
])('changes nothing in a TypeORM program with no decorator and %s', async (_, subscribers) => {
  for (const dataSource of [plain, withModule]) dataSource.subscribers.splice(0, 1, ...subscribers);
  await fc.assert(
    fc.asyncProperty(program, async (steps) => {
      expect(await outcomeOf(steps, withModule)).toEqual(await outcomeOf(steps, plain));
    }),
    { seed: 1, numRuns: 80, unbiased: true, endOnFailure: true },
  );
});
