import { Readable } from 'node:stream';
import {
  Body,
  createParamDecorator,
  ForbiddenException,
  Get,
  Header,
  Headers,
  HttpCode,
  Injectable,
  Ip,
  Logger,
  Module,
  NotFoundException,
  Param,
  ParseIntPipe,
  Post,
  Query,
  Req,
  Res,
  SetMetadata,
  StreamableFile,
  UseFilters,
  UseGuards,
  UseInterceptors,
  UsePipes,
} from '@nestjs/common';
import { RouteSchema } from '@nestjs/platform-fastify';
import fc from 'fast-check';
import { defer, EMPTY, finalize, map, of, throwError } from 'rxjs';
import { z } from 'zod';
import {
  IdParam,
  LeanRoute,
  Problem,
  Public,
  ReadyMade,
  WithEtag,
} from '../../src/common/http/index.js';
import type { FastPath } from '../../src/common/http/fast-paths/fast-path.js';
import { LeanHandler } from '../../src/common/http/fast-paths/lean-handler.js';
import { ReadyMadeAnswers } from '../../src/common/http/fast-paths/ready-made-answers.js';
import { readConfig } from '../../src/config.js';
import { CachedRead, Caches, defineCache, Transactional } from '../../src/index.js';
import { ForAdmins } from '../../src/modules/access/index.js';
import { createApp } from '../../src/server/create-app.js';
import {
  ADMIN_TOKEN,
  createApi,
  latch,
  stopAll,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';
import { controllerOf, Wrapped } from './routes.js';

// Each generated route is served twice, with and without its fast path, and both get each request.
const seed = Number(process.env.SEED ?? 1);
const ROUTES = 100;
const REQUESTS = 5;

Logger.overrideLogger(false);
const started: { stop(): Promise<void> }[] = [];
afterAll(() => stopAll(started));
const servers = useServers({ topology: 'single' });

const KEYS = ['7', '8', '007', '0', 'abc', 'ABC', '9007199254740993'];
const things = defineCache<string, { key: string }>({ name: 'thing' });

@Injectable()
class Store {
  @CachedRead(things)
  async find(key: string) {
    return KEYS.includes(key) ? { key } : null;
  }
}

const refuse = (status: number): never => {
  throw new Problem(status, 'refused', 'No.');
};
const isDenied = (context) => context.switchToHttp().getRequest().headers.who === 'deny';
const Who = createParamDecorator((_, context) => (isDenied(context) ? refuse(402) : 'ada'));
const LateWho = createParamDecorator(async (_, context) => (isDenied(context) ? refuse(409) : 'b'));
const Thenable = createParamDecorator(() => ({ then: (resolve) => resolve('cy') }));
const nextId = { transform: (id) => (id === '7' ? '8' : id) };
const idWith = (schema) => Param('id', { schema });

const KEY_PARAMETERS = {
  idParam: IdParam(),
  text: Param('id'),
  coerced: idWith(z.coerce.number()),
  lowerCase: idWith(z.string().toLowerCase()),
  mapped: idWith(z.string().transform(nextId.transform)),
  refined: idWith(z.string().refine((id) => id !== '8')),
  throwing: idWith(z.string().refine((id) => id !== '8' || refuse(410))),
  parsed: Param('id', ParseIntPipe),
  piped: Param('id', nextId),
};

const OTHER_PARAMETERS = {
  part: Param('part'),
  query: Query('q'),
  requiredQuery: Query({ schema: z.object({ q: z.string() }) }),
  body: Body({ schema: z.object({ n: z.int() }) }),
  bodyField: Body('at'),
  header: Headers('Who'),
  ip: Ip(),
  request: Req(),
  reply: Res({ passthrough: true }),
  custom: Who(),
  customWithSchema: Who({ schema: z.string().toUpperCase() }),
  late: LateWho(),
  lateWithSchema: LateWho({ schema: z.string().min(2) }),
  thenable: Thenable(),
};

const DECORATORS = {
  guard: UseGuards({ canActivate: (context) => !isDenied(context) }),
  interceptor: UseInterceptors({ intercept: (_, next) => next.handle().pipe(map(() => ({}))) }),
  pipe: UsePipes(nextId),
  filter: UseFilters({ catch: (_, host) => host.switchToHttp().getResponse().code(418).send() }),
  header: Header('own', 'yes'),
  accepted: HttpCode(202),
  reset: HttpCode(205),
  admins: ForAdmins(),
  metadata: SetMetadata('unknown', true),
  schema: RouteSchema({ response: { 200: { type: 'object', properties: {} } } }),
  wrapper: Wrapped(async (call) => ({ wrapped: typeof (await call()) })),
  transaction: Transactional(),
};

const BODIES = {
  value: (value) => value,
  list: (value) => [value],
  text: ({ key }) => key,
  bytes: ({ key }) => Buffer.from(key),
  file: ({ key }) => new StreamableFile(Buffer.from(key)),
  observable: (value) => of(value),
  throwing: (value) => (value.key === '8' ? refuse(451) : value),
  unwritable: () => ({ n: 1n }),
};

const RESULTS = {
  ...BODIES,
  nothing: () => undefined,
  null: () => null,
  number: () => 0,
  error: () => new Error('Returned'),
  thenable: (value) => ({ then: (resolve) => resolve(value) }),
  lastOfMany: (value) => defer(() => of(1, value)),
  promisedObservable: async (value) => of(value),
  emptyObservable: () => EMPTY,
  failingObservable: () => throwError(() => new NotFoundException()),
  observedFile: () => of(new StreamableFile(Buffer.from('a'), { type: 'text/csv' })),
  stream: () => Readable.from(['a', 'b']),
  generator: async function* () {
    yield 'a';
  },
  response: () => new Response('a', { status: 203, headers: { own: 'yes' } }),
};

const nameIn = (choices: object) => fc.constantFrom(...Object.keys(choices));
const often = <T>(usual: T, other: fc.Arbitrary<T>, weight = 2) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight }, { arbitrary: other, weight: 1 });
const someOf = (choices: object, maxLength: number) =>
  fc.uniqueArray(nameIn(choices), { minLength: 1, maxLength });

const request = fc.record({
  id: fc.constantFrom(...KEYS, '9'),
  part: fc.constantFrom('a', 'a', 'deny', ''),
  query: often('', fc.constantFrom('?q=a', '?q=deny'), 4),
  who: fc.constantFrom('ada', 'ada', 'deny', 'typed'),
  token: fc.constantFrom(undefined, ADMIN_TOKEN),
  body: fc.constantFrom<unknown>(undefined, { n: 1, at: 2 }, { n: 'one' }, [1]),
});
const common = {
  key: nameIn(KEY_PARAMETERS),
  above: often([], someOf(DECORATORS, 1), 4),
  beneath: often([], someOf(DECORATORS, 1), 4),
  requests: fc.array(request, { minLength: REQUESTS, maxLength: REQUESTS }),
};
const sample = <T>(route: fc.Arbitrary<T>) => fc.sample(route, { seed, numRuns: ROUTES });
const mixedReads = sample(
  fc.record({
    ...common,
    path: often(':id', fc.constant(':id/:part/end'), 5),
    others: often([], someOf(OTHER_PARAMETERS, 1)),
    result: often('value', nameIn(BODIES)),
  }),
);
/** Each way to read the key and each body, with every key, on a route whose fast path is open. */
const openReads = [
  ...Object.keys(KEY_PARAMETERS).map((key) => ({ key, result: 'value' })),
  ...Object.keys(BODIES).map((result) => ({ key: 'text', result })),
].map((route) => ({
  ...route,
  path: ':id',
  others: [],
  above: ['filter'],
  beneath: [],
  requests: KEYS.map((id) => ({ id, part: '', query: '', who: 'ada' })),
}));
const readyMadeRoutes = [...mixedReads, ...openReads];
const leanRoutes = sample(
  fc.record({
    ...common,
    path: often(':id', fc.constant(':id/:part/end')),
    others: someOf(OTHER_PARAMETERS, 4),
    result: nameIn(RESULTS),
  }),
);

let app, api;

/** A request or a reply cannot go into an answer, so something of it stands in. */
function seen(argument) {
  if (argument?.raw && argument.send) return void argument.header('own', 'reply');
  return argument?.raw ? argument.headers.who : argument;
}

async function readThing(key, ...others) {
  if (others.map(seen).includes('deny')) throw new ForbiddenException();
  return (await app.get(Store).find(String(key))) ?? refuse(404);
}

function controllerFor(path, route, Verb, fastPath, method) {
  const written = (names) => names.map((name) => DECORATORS[name]);
  return controllerOf(path, {
    onMethod: [Verb(route.path), ...written(route.above), ...fastPath, ...written(route.beneath)],
    onClass: [Public()],
    parameters: [KEY_PARAMETERS[route.key], ...route.others.map((name) => OTHER_PARAMETERS[name])],
    method,
  });
}

const subscription = { began: latch(), ended: latch() };
const endless = controllerOf('endless', {
  onMethod: [Get(), Public(), LeanRoute()],
  method: () =>
    defer(() => new Promise(() => subscription.began.open())).pipe(
      finalize(() => subscription.ended.open()),
    ),
});

const controllers = [
  ...readyMadeRoutes.flatMap((route, index) => {
    const body = BODIES[route.result];
    const method = (key, ...others) => readThing(key, ...others).then(body);
    return [
      controllerFor(`read/${index}/fast`, route, Get, [ReadyMade(things, { body })], method),
      controllerFor(`read/${index}/nest`, route, Get, [WithEtag()], method),
    ];
  }),
  ...leanRoutes.flatMap((route, index) => {
    const method = (key, ...others) =>
      RESULTS[route.result]({ key: String(key), type: typeof key, others: others.map(seen) });
    return [
      controllerFor(`lean/${index}/fast`, route, Post, [LeanRoute()], method),
      controllerFor(`lean/${index}/nest`, route, Post, [], method),
    ];
  }),
];

@Module({ controllers: [...controllers, endless], providers: [Store] })
class Generated {}

let warnings: string[];

/** What a hook may do to one request's reply, by the request's `who` header. */
const REPLY_CHANGES = {
  serializer: (reply) => reply.serializer((data) => JSON.stringify({ data })),
  trailer: (reply) => reply.trailer('checksum', async () => 'none'),
  send(reply) {
    const send = reply.send.bind(reply);
    reply.send = (data) => send({ data });
  },
};

beforeAll(async () => {
  const { dir, remove } = await temporaryFolder('data');
  const env = { DATABASE_URL: servers.mysql.url, REDIS_URL: servers.redis.url, DATA_DIR: dir };
  const warn = jest.spyOn(Logger.prototype, 'warn');
  const config = readConfig({ ...env, ADMIN_TOKEN, PUBLIC_PROFILES: 'on' });
  app = await createApp(config, { imports: [Generated] });
  started.push({ stop: () => app.close().finally(remove) });
  app.use(({ headers }, response, next) => {
    if (headers.who === 'typed') response.setHeader('content-type', 'text/plain');
    next();
  });
  const fastify = app.getHttpAdapter().getInstance();
  fastify.addHook('preHandler', async ({ headers }, reply) => {
    REPLY_CHANGES[headers.who]?.(reply);
  });
  await app.listen(0, '127.0.0.1');
  warnings = warn.mock.calls.map(([line]) => String(line));
  api = createApi(await app.getUrl());
  started.push({ stop: async () => api.close() });
});
afterEach(() => jest.restoreAllMocks());

/** Without what differs between any two requests. */
async function ask(verb, prefix, route, { id, part, query, who, token, body }) {
  const path = `${prefix}/${route.path.replace(':id', id).replace(':part', part)}${query}`;
  const options = { headers: { who }, token, body: verb === 'post' ? body : undefined };
  const answer = await api[verb](path, options);
  delete answer.headers.date;
  if (answer.body?.requestId) {
    answer.body.detail = answer.body.detail.replace(prefix, '');
    delete answer.body.requestId;
    delete answer.headers['x-request-id'];
    delete answer.headers['content-length'];
  }
  return answer;
}

async function expectSameAnswers(verb, prefix, { requests, ...route }) {
  for (const request of requests) {
    const fast = await ask(verb, `${prefix}/fast`, route, request);
    const nest = await ask(verb, `${prefix}/nest`, route, request);
    expect({ seed, route, request, ...fast }).toEqual({ seed, route, request, ...nest });
  }
}

const answersBy = ({ mock }) => mock.results.filter(({ value }) => value).length;

it('a @ReadyMade route answers as it would without, when the cache is cold', async () => {
  for (const [index, route] of readyMadeRoutes.entries()) {
    await app.get(Caches).evict(things.name);
    const requests = route.requests.slice(0, 1);
    await expectSameAnswers('get', `/read/${index}`, { ...route, requests });
  }
});

it('a @ReadyMade route answers as it would without, when the cache is warm', async () => {
  await until(async () => {
    await Promise.all(KEYS.map((key) => app.get(Store).find(key)));
    return KEYS.every((key) => app.get(Caches).peek(things, key));
  });
  const tries = jest.spyOn(ReadyMadeAnswers.prototype, 'tryAnswer');
  for (const [index, route] of readyMadeRoutes.entries()) {
    await expectSameAnswers('get', `/read/${index}`, route);
  }
  expect(answersBy(tries)).toBeGreaterThan(ROUTES / 5);
});

it.each(Object.keys(REPLY_CHANGES))(
  "a warm @ReadyMade route honours the %s that a hook sets on one request's reply",
  async (who) => {
    await until(async () => (await app.get(Store).find('7')) && app.get(Caches).peek(things, '7'));
    const tries = jest.spyOn(ReadyMadeAnswers.prototype, 'tryAnswer');
    const [route] = openReads;
    const requests = [who, 'ada'].map((who) => ({ ...route.requests[0], who }));
    await expectSameAnswers('get', `/read/${mixedReads.length}`, { ...route, requests });
    expect(answersBy(tries)).toBe(1);
  },
);

it('a @LeanRoute answers as it would without', async () => {
  const tries = jest.spyOn(LeanHandler.prototype, 'tryAnswer');
  for (const [index, route] of leanRoutes.entries()) {
    await expectSameAnswers('post', `/lean/${index}`, route);
  }
  expect(answersBy(tries)).toBeGreaterThan(ROUTES);
});

it('a @LeanRoute unsubscribes from its Observable when the client leaves, as Nest does', async () => {
  const client = new AbortController();
  const answer = api.get('/endless', { signal: client.signal });
  await subscription.began.opened;
  client.abort();
  await expect(answer).rejects.toThrow();
  await subscription.ended.opened;
});

it("the shop's own routes keep their fast paths beside routes that lose theirs", async () => {
  const [line, ...more] = warnings.filter((warning) => warning.includes('fast paths'));
  expect(more).toEqual([]);
  expect(new Set(line.match(/(?<= on )\w+\.\w+/g))).toEqual(new Set(['Things.find']));

  for (const [fastPath, verb, path] of [
    [ReadyMadeAnswers, 'get', '/v1/products/1'],
    [ReadyMadeAnswers, 'get', '/v1/users/1'],
    [LeanHandler, 'get', '/v1/me'],
    [LeanHandler, 'post', '/v1/products/1/views'],
    [LeanHandler, 'post', '/v1/products/1/reservations'],
    [LeanHandler, 'post', '/v1/orders'],
  ] as const) {
    const tries = jest.spyOn(fastPath.prototype as FastPath, 'tryAnswer').mockClear();
    await api[verb](path);
    expect([path, tries.mock.calls.length]).toEqual([path, 1]);
  }
});
