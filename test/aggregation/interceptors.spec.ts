import { ClassSerializerInterceptor, Get, UseInterceptors } from '@nestjs/common';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { Exclude } from 'class-transformer';
import { map } from 'rxjs';
import { Aggregated } from '../../src/index.js';
import { BreakwaterTestingModule } from '../../src/testing/index.js';
import { controllerOf } from '../http/routes.js';

class User {
  id = 1;
  @Exclude() passwordHash = 'secret';
}

const Serialized = UseInterceptors(ClassSerializerInterceptor);
const Enveloped = UseInterceptors({
  intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))),
});
const Page = Aggregated({ timeout: '10s' });

const serialized = { user: { id: 1 }, degraded: [] };
const enveloped = { data: { user: { id: 1, passwordHash: 'secret' }, degraded: [] } };
const routes = [
  { path: 'above-a-serializer', decorators: [Page, Serialized], body: serialized },
  { path: 'beneath-a-serializer', decorators: [Serialized, Page], body: serialized },
  { path: 'above-a-wrapper', decorators: [Page, Enveloped], body: enveloped },
  { path: 'beneath-a-wrapper', decorators: [Enveloped, Page], body: enveloped },
  { path: 'between-them', decorators: [Serialized, Page, Enveloped], body: { data: serialized } },
];

let app: NestFastifyApplication;

beforeAll(async () => {
  const method = () => ({ user: async () => new User() });
  const testing = await Test.createTestingModule({
    imports: [BreakwaterTestingModule.forRoot()],
    controllers: routes.map(({ path, decorators }) =>
      controllerOf(path, { onMethod: [Get(), ...decorators], method }),
    ),
  }).compile();
  app = testing.createNestApplication(new FastifyAdapter(), { logger: false });
  await app.init();
});
afterAll(() => app.close());

it.each(routes)('gives interceptors the page, with @Aggregated $path', async ({ path, body }) => {
  const answer = await app.inject({ url: `/${path}` });
  expect(answer.json()).toEqual(body);
  expect(answer.headers['server-timing']).toMatch(/^user;dur=/);
});
