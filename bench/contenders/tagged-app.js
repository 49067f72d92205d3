// An app for the tags scenario, which calls its methods over IPC: node tagged-app.js <role> <size>
import 'reflect-metadata';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CachedRead,
  Caches,
  Database,
  defineCache,
  DelayedEvict,
  Health,
} from '../../dist/index.js';
import { settle } from '../../dist/testing/index.js';
import { decorate } from './decorate.js';
import { startHost } from './host.js';

const AT_ONCE = 1_000;

const range = (from, count) => Array.from({ length: count }, (_, index) => from + index);
const tenTags = (name) => range(0, 10).map((place) => `${name}:${place}`);

async function inBatches(from, count, work) {
  for (let done = 0; done < count; done += AT_ONCE) {
    await work(range(from + done, Math.min(AT_ONCE, count - done)));
  }
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Loads the entries, and fails unless L1 then holds them all. It keeps only what L2 has stored. */
async function fill(caches, cache, count, load) {
  await inBatches(0, count, (ids) =>
    Promise.all(ids.map((id) => caches.getOrLoad(cache, id, load))),
  );
  assertInL1(caches, cache, count);
}

function assertInL1(caches, cache, count) {
  const missing = range(0, count).filter((id) => !caches.peek(cache, id)).length;
  if (missing > 0) throw new Error(`L1 lacks ${missing} of ${count} entries.`);
}

/** Each defines only its own caches, and gives the methods that the scenario may call. */
const ROLES = {
  async reader() {
    let loads = 0;
    const load = async (id) => ({ id, name: `Product ${++loads}`, priceCents: 4900 });
    class Products {
      untagged(id) {
        return load(id);
      }
      tagged(id) {
        return load(id);
      }
    }
    const tags = (_, id) => tenTags(id);
    decorate(Products, 'untagged', [CachedRead(defineCache({ name: 'untagged' }))]);
    decorate(Products, 'tagged', [CachedRead(defineCache({ name: 'tagged', tags }))]);
    const products = (await startHost(Products)).get(Products);
    const ids = range(0, AT_ONCE);
    await Promise.all(ids.flatMap((id) => [products.untagged(id), products.tagged(id)]));
    return {
      async nanosecondsPerHit(method) {
        const [read, loadsBefore, rotations] = [products[method].bind(products), loads, 20];
        const ms = await timed(async () => {
          for (let rotation = 0; rotation < rotations; rotation++) {
            for (const id of ids) await read(id);
          }
        });
        if (loads > loadsBefore) throw new Error(`${loads - loadsBefore} reads were misses.`);
        return (ms * 1e6) / (rotations * ids.length);
      },
    };
  },

  async evictor(others) {
    const tags = (_, id) => [`entry:${id}`];
    const cache = defineCache({ name: 'entries', tags, localSize: 2 * others });
    const caches = (await startHost()).get(Caches);
    const load = async (id) => ({ id });
    await fill(caches, cache, others, load);
    let next = others;
    return {
      async evictOne() {
        // A new entry each time, which no earlier eviction's second delete can have removed.
        const id = next++;
        await caches.getOrLoad(cache, id, load);
        if (!caches.peek(cache, id)) throw new Error('The entry to evict was not cached.');
        const ms = await timed(() => caches.evictTags(`entry:${id}`));
        if (caches.peek(cache, id)) throw new Error('An entry outlived the eviction of its tag.');
        return ms;
      },
      assertOthersRemain: () => assertInL1(caches, cache, others),
    };
  },

  async churner(entries) {
    const cache = defineCache({
      name: 'churned',
      tags: ({ round }, id) => tenTags(`${round}:${id}`),
    });
    const app = await startHost();
    const caches = app.get(Caches);
    let [evicted, round] = [0, 0];
    return {
      async evictUpTo(tags) {
        await inBatches(evicted, tags - evicted, (ids) =>
          caches.evictTags(...ids.map((id) => `gone:${id}`)),
        );
        evicted = tags;
        await settle(app);
      },
      async passThroughUpTo(tags) {
        for (; round * entries * 10 < tags; round++) {
          await inBatches(0, entries, (ids) => caches.evict(cache, ...ids));
          // The second deletes would otherwise remove the new entries.
          await settle(app);
          await fill(caches, cache, entries, async () => ({ round }));
        }
      },
      async heapBytes() {
        // Straight after a fill, one collection may leave megabytes that are freed a moment later.
        globalThis.gc();
        await sleep(300);
        globalThis.gc();
        const { heapUsed, arrayBuffers } = process.memoryUsage();
        return heapUsed + arrayBuffers;
      },
    };
  },

  async writer() {
    const notes = defineCache({ name: 'notes', dependsOn: { 'notes.id': (_, id) => id } });
    const [WRITTEN, UNTOUCHED] = [1, 2];
    let untouchedLoads = 0;
    class Notes {
      async find(id) {
        if (id === UNTOUCHED) untouchedLoads++;
        return (await database.query('SELECT text FROM notes WHERE id = ?', [id]))[0].text;
      }
      named(id, text) {
        return database.execute('UPDATE notes SET text = ? WHERE id = ?', [text, id]);
      }
      unnamed(id, text) {
        return database.execute('UPDATE notes SET text = ? WHERE id = ?', [text, id]);
      }
    }
    decorate(Notes, 'find', [CachedRead(notes)]);
    decorate(Notes, 'named', [DelayedEvict(notes)]);
    decorate(Notes, 'unnamed', [DelayedEvict()]);
    const app = await startHost(Notes);
    const [database, service] = [app.get(Database), app.get(Notes)];
    return {
      async binlogRole() {
        await settle(app);
        return app.get(Health).report().binlog.detail;
      },
      async write(method) {
        await Promise.all([service.find(WRITTEN), service.find(UNTOUCHED)]);
        const [text, loadsBefore] = [`${process.pid} ${performance.now()}`, untouchedLoads];
        const ms = await timed(() => service[method](WRITTEN, text));
        if ((await service.find(WRITTEN)) !== text) throw new Error('A read was stale.');
        await service.find(UNTOUCHED);
        return { ms, droppedTable: untouchedLoads > loadsBefore };
      },
    };
  },
};

const [role, size] = process.argv.slice(2);
process.on('disconnect', () => process.exit());
const methods = await ROLES[role](Number(size));
// An error ends the process, and the scenario reports it.
const answer = async ([name, ...args]) => process.send({ result: await methods[name](...args) });
process.on('message', (call) => void answer(call));
process.send({});
