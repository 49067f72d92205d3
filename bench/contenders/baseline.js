// What a careful team would write for itself: Nest on Fastify, with nothing that it can do without.
import 'reflect-metadata';
import { timingSafeEqual } from 'node:crypto';
import {
  Body,
  ConflictException,
  Controller,
  Get,
  Header,
  Headers,
  HttpCode,
  Module,
  NotFoundException,
  Param,
  Post,
  Query,
  UnauthorizedException,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { createCache } from 'cache-manager';
import { Redis } from 'ioredis';
import { Keyv } from 'keyv';
import mysql from 'mysql2/promise';
import { confirmOrder, placeBasket } from './baseline-checkout.js';
import { shortCache } from './baseline-short-cache.js';
import { decorate } from './decorate.js';
import { toProduct } from './product.js';

const { ADMIN_TOKEN, DATABASE_URL, REDIS_URL, HOST, PORT } = process.env;

const PAGE_SIZE = 20;

const pool = mysql.createPool({
  uri: DATABASE_URL,
  connectionLimit: 20,
  timezone: 'Z',
  trace: false,
  allowPublicKeyRetrieval: true,
});
const redis = new Redis(REDIS_URL, { enableAutoPipelining: true });
const store = {
  get: (key) => redis.get(key),
  getMany: (keys) => redis.mget(keys),
  set: (key, value, ttl) => redis.set(key, value, 'PX', ttl),
  delete: (key) => redis.del(key),
  clear: () => Promise.reject(new Error('Redis is shared.')),
};
const cache = createCache({ stores: [new Keyv({ store, namespace: 'baseline' })], ttl: 1_800_000 });

function findProduct(id) {
  return cache.wrap(`product:${id}`, async () => {
    const [[row]] = await pool.query('SELECT * FROM products WHERE id = ?', [id]);
    if (!row) throw new NotFoundException();
    return toProduct(row);
  });
}

async function findProducts(ids) {
  const cached = await cache.mget(ids.map((id) => `product:${id}`));
  const missing = ids.filter((_, index) => !cached[index]);
  if (missing.length === 0) return cached;
  const [rows] = await pool.query('SELECT * FROM products WHERE id IN (?)', [missing]);
  const loaded = new Map(rows.map((row) => [row.id, toProduct(row)]));
  await cache.mset([...loaded].map(([id, value]) => ({ key: `product:${id}`, value })));
  return ids.flatMap((id, index) => cached[index] ?? loaded.get(id) ?? []);
}

/** Each page is kept as JSON, by its cursor. */
const findPages = shortCache((cursors) => Promise.all(cursors.map(loadPage)));

async function loadPage(cursor) {
  const [rows] = await pool.query(
    `SELECT * FROM products FORCE INDEX (products_visible)
     WHERE visible = 1 AND id < ? ORDER BY id DESC LIMIT ?`,
    [cursor, PAGE_SIZE + 1],
  );
  const items = rows.slice(0, PAGE_SIZE).map(toProduct);
  const nextCursor = rows.length > PAGE_SIZE ? String(items.at(-1).id) : null;
  return JSON.stringify({ items, nextCursor });
}

const findStock = shortCache(async (ids) => {
  const [rows] = await pool.query(
    'SELECT product_id AS productId, available FROM stock WHERE product_id IN (?)',
    [ids],
  );
  const byId = new Map(rows.map((row) => [row.productId, row]));
  return ids.map((id) => byId.get(id));
});

const findStats = shortCache((ids) => Promise.all(ids.map(loadStats)));

async function loadStats(id) {
  const [views, uniqueVisitors] = await Promise.all([
    redis.get(`baseline:views:${id}`),
    redis.pfcount(`baseline:visitors:${id}`),
  ]);
  return { views: Number(views), uniqueVisitors };
}

/** A session holds the profile, so `/v1/me` needs no other look-up. */
async function findSession(authorization = '') {
  const session = await redis.get(`baseline:session:${authorization.slice('Bearer '.length)}`);
  if (!session) throw new UnauthorizedException();
  return JSON.parse(session);
}

async function findUser(authorization) {
  return (await findSession(authorization)).id;
}

function assertAdmin(authorization = '') {
  const [given, wanted] = [authorization, `Bearer ${ADMIN_TOKEN}`].map((text) => Buffer.from(text));
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) {
    throw new UnauthorizedException();
  }
}

/** A line with its price, and with the product that has the rules of its sale. */
async function priceLine({ productId, quantity }) {
  const product = await findProduct(productId);
  const { parentId, priceCents } = product;
  const sale = parentId === null ? product : await findProduct(parentId);
  return { productId, parentId, quantity, unitPriceCents: priceCents, sale };
}

async function orderBasket(authorization, key, wanted) {
  const [userId, ...lines] = await Promise.all([findUser(authorization), ...wanted.map(priceLine)]);
  return inTransaction((connection) => placeBasket(connection, { userId, key, lines }));
}

async function inTransaction(work) {
  const connection = await pool.getConnection();
  try {
    await connection.beginTransaction();
    const result = await work(connection);
    await connection.commit();
    return result;
  } catch (error) {
    await connection.rollback();
    throw error;
  } finally {
    connection.release();
  }
}

const toIds = (list) => list.split(',').map(Number);

class ShopController {
  ready() {}

  product(id) {
    return findProduct(id);
  }

  async list({ ids, cursor = Number.MAX_SAFE_INTEGER }) {
    if (!ids) return (await findPages([Number(cursor)]))[0];
    return JSON.stringify({ items: await findProducts(toIds(ids)), nextCursor: null });
  }

  async stock(productIds) {
    const ids = toIds(productIds);
    const rows = await findStock(ids);
    const missing = ids.filter((_, index) => !rows[index]);
    return { items: rows.filter(Boolean), missing, unavailable: [] };
  }

  async stats(id) {
    return (await findStats([Number(id)]))[0];
  }

  me(authorization) {
    return findSession(authorization);
  }

  async order(authorization, key, { productId, quantity, lines }) {
    if (lines) return orderBasket(authorization, key, lines);
    const [userId, product] = await Promise.all([findUser(authorization), findProduct(productId)]);
    const totalCents = quantity * product.priceCents;
    const createdAt = new Date();
    const expiresAt = new Date(createdAt.getTime() + product.holdSeconds * 1000);
    const order = [userId, productId, quantity, product.priceCents, totalCents];
    return inTransaction(async (connection) => {
      // The UPDATE comes last, so that the row that everyone wants is locked the shortest time.
      const [{ insertId }] = await connection.query(
        `INSERT INTO orders (request_key, user_id, product_id, quantity, unit_price_cents,
           total_cents, created_at, expires_at) VALUES (?)`,
        [[`${userId}:${key}`, ...order, createdAt, expiresAt]],
      );
      const [{ affectedRows }] = await connection.query(
        `UPDATE stock SET available = available - ?, held = held + ?
         WHERE product_id = ? AND available >= ?`,
        [quantity, quantity, productId, quantity],
      );
      if (affectedRows === 0) throw new ConflictException('sold_out');
      const line = { productId, quantity, unitPriceCents: product.priceCents };
      const times = { createdAt, expiresAt };
      return {
        id: String(insertId),
        userId,
        ...line,
        lines: [line],
        totalCents,
        status: 'held',
        ...times,
      };
    });
  }

  confirm(authorization, id, { paymentRef }) {
    assertAdmin(authorization);
    return inTransaction((connection) => confirmOrder(connection, Number(id), paymentRef));
  }

  async reserve(authorization, id) {
    const row = [Number(id), await findUser(authorization)];
    await pool.query('INSERT INTO reservations (product_id, user_id) VALUES (?)', [row]);
    return { productId: Number(id), status: 'confirmed' };
  }

  async view(id, body) {
    await Promise.all([
      redis.incr(`baseline:views:${id}`),
      body?.visitorId && redis.pfadd(`baseline:visitors:${id}`, body.visitorId),
    ]);
  }
}

const route = (...args) => decorate(ShopController, ...args);
const token = Headers('authorization');
route('ready', [Get(['health/live', 'health/ready'])]);
route('product', [Get('v1/products/:id')], [Param('id')]);
route('list', [Get('v1/products'), Header('content-type', 'application/json')], [Query()]);
route('stock', [Get('v1/stock')], [Query('productIds')]);
route('stats', [Get('v1/products/:id/stats')], [Param('id')]);
route('me', [Get('v1/me')], [token]);
route('order', [Post('v1/orders')], [token, Headers('idempotency-key'), Body()]);
route(
  'confirm',
  [Post('v1/admin/orders/:id/confirm'), HttpCode(200)],
  [token, Param('id'), Body()],
);
route('reserve', [Post('v1/products/:id/reservations')], [token, Param('id')]);
route('view', [Post('v1/products/:id/views'), HttpCode(204)], [Param('id'), Body()]);
Controller()(ShopController);

class BaselineModule {}
Module({ controllers: [ShopController] })(BaselineModule);

const app = await NestFactory.create(BaselineModule, new FastifyAdapter(), { logger: ['error'] });
await app.listen(PORT, HOST);
