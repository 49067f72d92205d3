import { setTimeout as sleep } from 'node:timers/promises';
import { Controller, Get, Injectable, NotFoundException, Param } from '@nestjs/common';
import { DiscoveryModule, NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { PartRunners } from '../../src/common/aggregation/part-runners.js';
import { DecoratedMethods } from '../../src/common/decorating/index.js';
import {
  Aggregated,
  CachedRead,
  defineCache,
  definePage,
  Metrics,
  PagePart,
  Pages,
} from '../../src/index.js';
import { hostModule } from '../support/app.js';
import { createApi, latch, reservePort, useServers } from '../support/index.js';

const servers = useServers({ sharedMysql: true, topology: 'single' });

const dashboard = definePage<number>({ name: 'dashboard', timeout: '10s' });
const greetings = defineCache<number, string>({ name: 'greeting' });

@Injectable()
class Widgets {
  readonly calls: unknown[][] = [];

  @PagePart(dashboard, 'greeting')
  @CachedRead(greetings)
  async greet(id: number) {
    // eslint-disable-next-line prefer-rest-params
    this.calls.push([...arguments]);
    return `Hello, ${id}`;
  }

  @PagePart(dashboard, 'news', { timeout: 50, fallback: [] })
  async news(_id: number, signal: AbortSignal) {
    return sleep(60_000, undefined, { signal });
  }
}

@Controller()
class PagesController {
  constructor(private readonly pages: Pages) {}

  /** No part can end before all three have begun. */
  @Get('together')
  @Aggregated({ timeout: '10s' })
  together() {
    const gates = [latch(), latch(), latch()];
    const part = (index) => async () => {
      gates[index].open();
      await Promise.all([sleep(100), ...gates.map(({ opened }) => opened)]);
      return index;
    };
    return { a: part(0), b: part(1), c: part(2) };
  }

  @Aggregated()
  @Get('hanging')
  async hanging() {
    return { quick: async () => false, stuck: () => new Promise(() => {}) };
  }

  @Get('dashboard/:id')
  @Aggregated(dashboard)
  show(@Param('id') id: string) {
    if (id === '0') throw new NotFoundException();
    return this.pages.partsOf(dashboard, Number(id));
  }
}

describe.each([
  ['Express', ExpressAdapter, 1],
  ['Fastify', FastifyAdapter, 2],
])('on %s', (_, Adapter, id) => {
  let app;
  let api;
  let place;

  beforeAll(async () => {
    const module = { ...servers, controllers: [PagesController], providers: [Widgets] };
    app = await NestFactory.create(await hostModule(module), new Adapter(), { logger: false });
    place = await reservePort();
    await app.listen(place.port, '127.0.0.1');
    api = createApi(await app.getUrl());
  });

  afterAll(async () => {
    api.close();
    await app.close();
    place.release();
  });

  it('runs three parts of 100 ms side by side, and times each', async () => {
    const { body, headers } = await api.get('/together');
    expect(body).toEqual({ a: 0, b: 1, c: 2, degraded: [] });
    expect(headers['server-timing']).toMatch(/^a;dur=[\d.]+, b;dur=[\d.]+, c;dur=[\d.]+$/);
  });

  it('answers without a part that hangs, and names it', async () => {
    const { status, body, headers } = await api.get('/hanging');
    expect([status, body]).toEqual([200, { quick: false, stuck: null, degraded: ['stuck'] }]);
    expect(headers['server-timing']).toMatch(/stuck;dur=[\d.]+;desc="timeout"$/);
  });

  it("gathers providers' parts, and keeps the signal out of a cached method's key", async () => {
    const { body } = await api.get(`/dashboard/${id}`);
    expect(body).toEqual({ greeting: `Hello, ${id}`, news: [], degraded: ['news'] });
    expect(app.get(Widgets).calls).toEqual([[id]]);
  });

  it('lets the handler refuse the whole page', async () => {
    expect((await api.get('/dashboard/0')).status).toBe(404);
  });
});

it.each([
  ['greeting', {}, 'Widgets.greet and Rival.part both add "greeting"'],
  ['degraded', {}, 'Rename the page part "degraded"'],
  ['slow', { timeout: NaN }, 'timeout of dashboard.slow must be'],
])('refuses to start with a part named %s and %j', async (name, options, message) => {
  @Injectable()
  class Rival {
    @PagePart(dashboard, name, options)
    async part() {}
  }
  const module = await Test.createTestingModule({
    imports: [DiscoveryModule],
    providers: [Widgets, Rival, Pages, PartRunners, Metrics, DecoratedMethods],
  })
    .useMocker(() => ({}))
    .compile();
  await expect(module.init()).rejects.toThrow(message);
});
