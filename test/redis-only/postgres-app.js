// An app on Postgres with the built package. POST /<method> calls that method with the JSON arguments.
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Pool } from 'pg';
import * as breakwater from '../../dist/index.js';
import { decorateMethod } from '../auth/decorate.js';
import { serveMethods } from '../support/serve-methods.js';

const { Batched, BreakwaterModule, CachedRead, defineCache, DelayedEvict, Health } = breakwater;

const pool = new Pool({ connectionString: process.env.DATABASE_URL });
const titles = defineCache({ name: 'title' });
const UPSERT = 'INSERT INTO articles VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET title = $2';

class Articles {
  loads = 0;

  async title(id) {
    this.loads++;
    return (await this.select([id])).get(id) ?? null;
  }

  async select(ids) {
    const { rows } = await pool.query('SELECT * FROM articles WHERE id = ANY($1)', [ids]);
    return new Map(rows.map(({ id, title }) => [id, title]));
  }

  async save(id, title) {
    await pool.query(UPSERT, [id, title]);
  }

  async saveAndDie(id, title, afterMs = 0) {
    await sleep(afterMs);
    await pool.query(UPSERT, [id, title]);
    process.kill(process.pid, 'SIGKILL');
    await new Promise(() => {});
  }

  /** Its key is known only from its result, which never comes. */
  async renameAndDie(from, to) {
    await pool.query('UPDATE articles SET title = $2 WHERE title = $1', [from, to]);
    process.kill(process.pid, 'SIGKILL');
    await new Promise(() => {});
  }

  /** The different answers to `count` calls at once. */
  async herd(id, count) {
    return [...new Set(await Promise.all(Array.from({ length: count }, () => this.title(id))))];
  }

  state() {
    const files = Object.keys(createRequire(import.meta.url).cache);
    const drivers = files.filter((file) => /node_modules\/(typeorm|mysql2)\//.test(file));
    return { loads: this.loads, drivers, health: this.health.report() };
  }
}
Inject(Health)(Articles.prototype, 'health');
decorateMethod(Articles, 'title', CachedRead(titles));
decorateMethod(Articles, 'select', Batched());
decorateMethod(Articles, 'save', DelayedEvict(titles));
decorateMethod(Articles, 'saveAndDie', DelayedEvict(titles));
decorateMethod(Articles, 'renameAndDie', DelayedEvict(titles, { key: ({ id }) => id }));

class AppModule {}
Module({
  imports: [BreakwaterModule.forRoot({ redisUrl: process.env.REDIS_URL, dataSource: false })],
  providers: [Articles],
})(AppModule);

serveMethods((await NestFactory.createApplicationContext(AppModule)).get(Articles));
