import { execFileSync } from 'node:child_process';
import { Injectable } from '@nestjs/common';
import { defineWriteBuffer, Drains, WriteBuffers } from '../../src/index.js';
import { reservations } from '../../src/modules/reservations/reservations.buffer.js';
import { startApp } from '../support/app.js';
import { startInstance, stopAll, until, useServers } from '../support/index.js';
import { MANUAL } from './notes-app.js';

/**
 * Set `BACKLOG=1000000` to test a full buffer. If it is set, the test prints time and memory used.
 */
const BACKLOG = Number(process.env.BACKLOG ?? 100_000);
/** A heap limit that fits the app and one batch, so the instance dies if it loads the backlog. */
const HEAP_MB = 100;
const WAVE = 10_000;

const servers = useServers({ topology: 'single' });
let instance;
afterAll(() => stopAll(instance));

const residentKb = ({ pid }) => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)]));

/** Appends reservations from an app that never drains them. */
async function buildBacklog() {
  const { name, owner, key } = reservations;
  const buffer = defineWriteBuffer({ name, owner, key, ...MANUAL, drainAt: BACKLOG + 1 });
  @Injectable()
  class NeverDue {
    @Drains(buffer) async store() {}
  }
  const app = await startApp({ ...servers, providers: [NeverDue] });
  const writes = app.get(WriteBuffers);
  for (let sent = 0; sent < BACKLOG; sent += WAVE) {
    const wave = Array.from({ length: WAVE }, (_, i) => ({ productId: 1, userId: sent + i + 1 }));
    await Promise.all(wave.map((item) => writes.append(buffer, item)));
  }
  await app.close();
}

it(
  `drains a backlog of ${BACKLOG} within a fixed heap, and leaves nothing in Redis`,
  async () => {
    await buildBacklog();
    const [, redisBytes] = /used_memory:(\d+)/.exec(await servers.redis.call('INFO', 'memory'))!;
    instance = await startInstance({ ...servers, nodeArgs: [`--max-old-space-size=${HEAP_MB}`] });
    const stream = 'breakwater:buffer:reservations:{18}:entries';
    const began = performance.now();
    let peakKb = 0;
    const isDrained = async () => {
      if (process.env.BACKLOG) peakKb = Math.max(peakKb, residentKb(instance));
      return (await servers.redis.call('XLEN', stream)) === 0;
    };
    await until(isDrained, { timeout: 30_000 + BACKLOG / 5, interval: 100 });
    if (process.env.BACKLOG) {
      const seconds = (performance.now() - began) / 1000;
      console.log({ redisMb: Number(redisBytes) / 2 ** 20, seconds, instanceMb: peakKb / 1024 });
    }

    const [row] = await servers.mysql.query(
      'SELECT COUNT(*) AS count, MAX(user_id) AS last FROM reservations',
    );
    expect(row).toEqual({ count: BACKLOG, last: BACKLOG });
    expect(await servers.redis.call('KEYS', '*:pending:*')).toEqual([]);
  },
  60_000 + BACKLOG / 2,
);
