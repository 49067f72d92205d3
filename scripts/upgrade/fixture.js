import { readdirSync, readFileSync } from 'node:fs';
import { cp, readdir, utimes } from 'node:fs/promises';
import path from 'node:path';
import { ROOT } from '../root.js';

export const FIXTURES = path.join(ROOT, 'test/upgrade/fixtures');

/** Read once, so that every load gives the same rows. */
const NOW_SECONDS = Math.floor(Date.now() / 1000);

/**
 * Cache entries count only on the Redis that stored them, which they know by the first 12 digits of
 * its replication id. An upgrade leaves Redis running, so this makes them the new server's own.
 * KEYS: a key of a cache.
 */
const ADOPT_CACHE_KEY = `
local key, server = KEYS[1], redis.call('INFO', 'replication'):match('master_replid:(%x+)')
local function adopted(generation) return server:sub(1, 12) .. generation:sub(13) end
local kind = redis.call('TYPE', key).ok
if kind == 'string' and not key:find('{log}', 1, true) then
  redis.call('SET', key, adopted(redis.call('GET', key)), 'KEEPTTL')
elseif kind == 'hash' then
  local generation, epoch = unpack(redis.call('HMGET', key, 'generation', 'server'))
  if generation then redis.call('HSET', key, 'generation', adopted(generation)) end
  if epoch then redis.call('HSET', key, 'server', server) end
end`;

/** What one release stored, and what it answered about that data. */
export class Fixture {
  constructor(name) {
    this.name = name;
    this.folder = path.join(FIXTURES, name);
    /** The ids, tokens and requests that `story.js` returned. */
    this.story = JSON.parse(this.#read('story.json'));
    /** @type {any[]} */
    this.answers = this.#readLines('answers.jsonl');
  }

  /** Oldest first. */
  static all() {
    const byVersion = (a, b) => a.localeCompare(b, 'en', { numeric: true });
    return readdirSync(FIXTURES)
      .sort(byVersion)
      .map((name) => new Fixture(name));
  }

  /** Replaces the app's database with the release's. */
  async loadMysql(mysql) {
    const connection = await mysql.connect();
    try {
      const { database } = connection.config;
      await connection.query(
        'DROP DATABASE ??; CREATE DATABASE ??; USE ??',
        Array(3).fill(database),
      );
      await connection.query(this.#read('schema.sql') + this.#read('rows.sql'));
      // A counter log's writer is forgotten after 30 days of silence.
      await connection.query('UPDATE breakwater_counter_writers SET seen_at = ?', [NOW_SECONDS]);
    } finally {
      await connection.end();
    }
    // Its connections were to the database that was dropped.
    await mysql.disconnect();
  }

  async loadRedis(redis) {
    await redis.call('FLUSHALL');
    for (const { key, ttl, dump } of this.#readLines('redis.jsonl')) {
      await redis.call('RESTORE', key, ttl, Buffer.from(dump, 'base64'));
      if (key.includes(':cache:{')) await redis.call('EVAL', ADOPT_CACHE_KEY, 1, key);
    }
  }

  async loadDataDir(dataDir) {
    await cp(path.join(this.folder, 'data'), dataDir, { recursive: true });
    // A counter log that was touched just now would pass for a live process's, for a few seconds.
    for (const name of await readdir(dataDir, { recursive: true })) {
      await utimes(path.join(dataDir, name), 0, 0);
    }
  }

  #read(file) {
    return readFileSync(path.join(this.folder, file), 'utf8');
  }

  #readLines(file) {
    const lines = this.#read(file).trimEnd().split('\n');
    return lines.map((line) => JSON.parse(line));
  }
}
