import { Injectable } from '@nestjs/common';
import { UnsettledWork } from '../../src/common/lifecycle/index.js';
import {
  type BufferedWrite,
  Database,
  DeadLetters,
  defineWriteBuffer,
  Drains,
  Health,
  Metrics,
  WriteBuffers,
  type WriteBufferOptions,
} from '../../src/index.js';
import { type AppOptions, startApp } from '../support/app.js';
import { stopAll, until } from '../support/index.js';

export interface Note {
  author: number;
  id: number;
  text: string;
}

export const CREATE_NOTES =
  'CREATE TABLE notes (id INT PRIMARY KEY, author INT NOT NULL, text VARCHAR(10) NOT NULL)';
export const TOO_LONG = 'more than ten characters';
/** Options under which no drain becomes due, so that only `settle()` drains. */
export const MANUAL = { drainAt: 1_000_000, drainAfter: '1h' } as const;

export const note = (id: number, text = 'hello'): Note => ({ author: id % 100, id, text });
export const notes = (count: number, from = 1) =>
  Array.from({ length: count }, (_, index) => note(from + index));

let buffers = 0;
export const freshName = () => `notes-${++buffers}`;
export const streamOf = (name: string) => `breakwater:buffer:${name}:{18}:entries`;

type Options = Pick<AppOptions, 'mysql' | 'redis' | 'breakwater' | 'entities'> &
  Partial<WriteBufferOptions<Note>>;

type Hook = (items: Note[]) => unknown;

const open: { stop(): Promise<void> }[] = [];
export const stopNotesApps = () => stopAll(open.splice(0));

/** Starts an app with one buffer. `hooks` run in its drain method, before and after the INSERT. */
export async function startNotes({ mysql, redis, breakwater, entities, ...options }: Options) {
  const name = options.name ?? freshName();
  const buffer = defineWriteBuffer<Note>({
    owner: ({ author }) => author,
    key: ({ id }) => id,
    ...options,
    name,
  });
  const batches: Note[][] = [];
  const hooks: { before?: Hook; after?: Hook } = {};

  @Injectable()
  class Notes {
    constructor(private readonly database: Database) {}

    @Drains(buffer)
    async store(writes: BufferedWrite<Note>[]) {
      const items = writes.map(({ item }) => item);
      batches.push(items);
      await hooks.before?.(items);
      await this.database.execute(
        'INSERT INTO notes VALUES ? ON DUPLICATE KEY UPDATE text = VALUES(text)',
        [items.map((item) => [item.id, item.author, item.text])],
      );
      await hooks.after?.(items);
    }
  }

  const app = await startApp({ mysql, redis, breakwater, entities, providers: [Notes] });
  open.push({ stop: () => app.close() });
  const [writes, database] = [app.get(WriteBuffers), app.get(Database)];
  const isStored = async ({ id }: Note) =>
    (await database.query('SELECT 1 FROM notes WHERE id = ?', [id])).length > 0;
  const health = () => app.get(Health).report()[`buffer-${name}`]!;

  return {
    app,
    name,
    buffer,
    batches,
    hooks,
    writes,
    database,
    isStored,
    health,
    deadLetters: app.get(DeadLetters),
    append: (item: Note) => writes.append(buffer, item),
    appendAll: (items: Note[]) => Promise.all(items.map((item) => writes.append(buffer, item))),
    status: (item: Note) => writes.statusOf(buffer, item, () => isStored(item)),
    has: (item: Note) => writes.has(buffer, item, () => isStored(item)),
    settle: () => app.get(UnsettledWork).settle(),
    untilHealth: (status: string) => until(() => health().status === status, { timeout: 20_000 }),
    async metric(metric: string, labels = {}) {
      const { values } = await app
        .get(Metrics)
        .registry.getSingleMetric(`breakwater_${metric}`)!
        .get();
      const matches = (given) => Object.entries(labels).every(([key, is]) => given[key] === is);
      return values.find((series) => matches(series.labels))?.value;
    },
  };
}

/** The ids in the table, in order. */
export async function storedIds(mysql): Promise<number[]> {
  return (await mysql.query('SELECT id FROM notes ORDER BY id')).map(({ id }) => id);
}

export const idsOf = (items: Note[]) => items.map(({ id }) => id);
