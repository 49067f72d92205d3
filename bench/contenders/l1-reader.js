// Prints one library's awaited in-memory hits a second: node l1-reader.js <library> <seconds>
import 'reflect-metadata';
import { decorate } from './decorate.js';

const KEYS = 1_000;
const TTL_MS = 600_000;

let loads = 0;
const load = async (id) => ({ id, name: `Product ${++loads}`, priceCents: 4900 });

/** The peers are set up at their fastest: memory alone, and no serialising. */
const READERS = {
  async Breakwater() {
    const { CachedRead, defineCache } = await import('../../dist/index.js');
    const { startHost } = await import('./host.js');
    class Products {
      find(id) {
        return load(id);
      }
    }
    decorate(Products, 'find', [CachedRead(defineCache({ name: 'l1-hits' }))]);
    const app = await startHost(Products);
    const products = app.get(Products);
    return (id) => products.find(id);
  },

  async 'cache-manager'() {
    const { createCache } = await import('cache-manager');
    const { Keyv } = await import('keyv');
    const memory = Object.assign(new Keyv(), { serialize: undefined, deserialize: undefined });
    const cache = createCache({ stores: [memory], ttl: TTL_MS });
    return (id) => cache.wrap(`product:${id}`, () => load(id));
  },

  async bentocache() {
    const { BentoCache, bentostore } = await import('bentocache');
    const { memoryDriver } = await import('bentocache/drivers/memory');
    const memory = bentostore().useL1Layer(memoryDriver({ maxItems: 10_000, serialize: false }));
    const cache = new BentoCache({ default: 'memory', stores: { memory }, ttl: TTL_MS });
    return (id) => cache.getOrSet({ key: `product:${id}`, factory: () => load(id) });
  },
};

async function hitsPerSecond(read, seconds) {
  const start = performance.now();
  let reads = 0;
  while (performance.now() - start < seconds * 1000) {
    for (let id = 1; id <= KEYS; id++) {
      if ((await read(id)).id !== id) throw new Error(`Key ${id} gave another key's value.`);
    }
    reads += KEYS;
    // As in a server, timers and sockets get their turn: Breakwater renews its lease there.
    await new Promise(setImmediate);
  }
  return reads / ((performance.now() - start) / 1000);
}

const [library, seconds] = process.argv.slice(2);
const read = await READERS[library]();
await Promise.all(Array.from({ length: KEYS }, (_, index) => read(index + 1)));
await hitsPerSecond(read, seconds / 2);
const loadsBefore = loads;
const rate = await hitsPerSecond(read, Number(seconds));
if (loads > loadsBefore) throw new Error(`${loads - loadsBefore} reads were misses.`);
process.stdout.write(String(rate), () => process.exit());
