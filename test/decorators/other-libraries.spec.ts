import { ClassSerializerInterceptor, Controller, Get, Injectable, Param } from '@nestjs/common';
import { APP_INTERCEPTOR, NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { InjectRepository } from '@nestjs/typeorm';
import {
  ClsPluginTransactional,
  Propagation,
  Transactional as ClsTransactional,
  TransactionHost,
} from '@nestjs-cls/transactional';
import { TransactionalAdapterTypeOrm } from '@nestjs-cls/transactional-adapter-typeorm';
import { Exclude, Expose } from 'class-transformer';
import { Decimal } from 'decimal.js';
import { DateTime } from 'luxon';
import { ClsModule, ClsService, ClsServiceManager } from 'nestjs-cls';
import { Column, DataSource, Entity, In, ManyToOne, PrimaryColumn, Repository } from 'typeorm';
import {
  Batched,
  CachedForDisplay,
  CachedRead,
  Database,
  defineCache,
  DelayedEvict,
  Health,
  registerEncoding,
} from '../../src/index.js';
import { hostModule } from '../support/app.js';
import { createApi, latch, reservePort, until, useServers } from '../support/index.js';

@Entity('teams')
class Team {
  @PrimaryColumn('int') id!: number;
}

@Entity('members')
class Member {
  @PrimaryColumn('int') id!: number;
  @PrimaryColumn('varchar') tenant!: string;
  @Column('varchar') name!: string;
  @Column('varchar') @Exclude() passwordHash!: string;
  @ManyToOne(() => Team, { lazy: true }) team!: Promise<Team>;

  @Expose()
  get initial() {
    return this.name[0];
  }
}

@Entity('audits')
class Audit {
  @PrimaryColumn('int') id!: number;
}

const members = defineCache<number, Member>({ name: 'member' });
const names = defineCache<number, string>({ name: 'name' });
const anything = defineCache<unknown, any>({ name: 'anything' });

@Injectable()
class Members {
  constructor(
    @InjectRepository(Member) readonly rows: Repository<Member>,
    readonly cls: ClsService,
    readonly host: TransactionHost<TransactionalAdapterTypeOrm>,
  ) {}

  @CachedRead(members)
  async find(id: number) {
    return (await this.findMany([id])).get(id) ?? null;
  }

  @Batched()
  async findMany(ids: number[]) {
    const found = await this.host.tx.findBy(Member, {
      id: In(ids),
      tenant: this.cls.get('tenant'),
    });
    return new Map(found.map((member) => [member.id, member]));
  }

  @CachedForDisplay({ ttl: '1m' })
  async list() {
    return this.rows.findBy({ id: 1, tenant: this.cls.get('tenant') });
  }

  @CachedRead(names)
  async nameOf(id: number) {
    return (await this.throughResultCache(id)).name;
  }

  throughResultCache(id) {
    return this.rows.findOneOrFail({ where: { id, tenant: 'acme' }, cache: 600_000 });
  }

  @DelayedEvict(members)
  @DelayedEvict(names)
  async rename(id: number, name: string) {
    await this.host.tx.update(Member, { id, tenant: this.cls.get('tenant') }, { name });
  }

  @CachedRead(anything, { key: (key, _) => key })
  async remember(_key, value) {
    return value;
  }

  @ClsTransactional()
  async inTransaction(work) {
    return work();
  }

  @ClsTransactional(Propagation.Nested)
  async inSavepoint(work) {
    return work();
  }

  @ClsTransactional(Propagation.RequiresNew)
  async audit(id: number) {
    await this.host.tx.insert(Audit, { id });
  }
}

@Controller()
class Routes {
  constructor(private readonly service: Members) {}

  @Get('members')
  list() {
    return this.service.list();
  }

  @Get('members/:id')
  find(@Param('id') id: string) {
    return this.service.find(Number(id));
  }
}

const servers = useServers({ sharedMysql: true });
const undo = new Error('undo');
let app, api, port, service: Members;
const asAcme = (work) => service.cls.runWith({ tenant: 'acme' } as any, work);
const nameOf = (id) => asAcme(async () => (await service.find(id))!.name);

beforeAll(async () => {
  const cls = ClsModule.forRoot({
    global: true,
    middleware: {
      mount: true,
      setup: (store, request) => store.set('tenant', request.headers['x-tenant']),
    },
    plugins: [
      new ClsPluginTransactional({
        adapter: new TransactionalAdapterTypeOrm({ dataSourceToken: DataSource }),
      }),
    ],
  });
  const root = await hostModule({
    ...servers,
    entities: [Team, Member, Audit],
    typeorm: { synchronize: true, cache: true },
    breakwater: { scope: () => ClsServiceManager.getClsService().get('tenant') },
    imports: [cls],
    providers: [Members, { provide: APP_INTERCEPTOR, useClass: ClassSerializerInterceptor }],
    controllers: [Routes],
  });
  port = await reservePort();
  app = await NestFactory.create(root, new ExpressAdapter(), {
    logger: false,
    abortOnError: false,
  });
  await app.listen(port.port, '127.0.0.1');
  api = createApi(`http://127.0.0.1:${port.port}`);
  service = app.get(Members);
  await servers.mysql.query('INSERT INTO teams VALUES (7)');
  const rows = [1, 2, 3, 4, 5, 6].flatMap((id) => [
    [id, 'acme', 'Ada', 'secret', 7],
    [id, 'globex', 'Grace', 'secret', 7],
  ]);
  await servers.mysql.query('INSERT INTO members VALUES ?', [rows]);
  await until(() => app.get(Health).report().cache.status === 'up');
});
afterAll(async () => {
  api.close();
  await app.close();
  port.release();
});

it.each([
  ['/members', (member) => [member]],
  ['/members/1', (member) => member],
])('gives each tenant its own %s, as class-transformer shapes it', async (path, bodyOf) => {
  const get = async (tenant) => (await api.get(path, { headers: { 'x-tenant': tenant } })).body;
  for (let round = 0; round < 2; round++) {
    expect(await Promise.all(['acme', 'globex'].map(get))).toEqual([
      bodyOf({ id: 1, tenant: 'acme', name: 'Ada', initial: 'A' }),
      bodyOf({ id: 1, tenant: 'globex', name: 'Grace', initial: 'G' }),
    ]);
  }
});

describe("nestjs-cls's transactions", () => {
  it('keep what REQUIRES_NEW wrote, and undo a decorated write', async () => {
    const work = async () => {
      await service.rename(2, 'Undone');
      expect((await service.find(2))!.name).toBe('Undone');
      await service.audit(1);
      throw undo;
    };
    await expect(asAcme(() => service.inTransaction(work))).rejects.toBe(undo);
    expect(await servers.mysql.query('SELECT id FROM audits')).toEqual([{ id: 1 }]);
    expect(await nameOf(2)).toBe('Ada');
  });

  it("are lent to no other request through a call's context, even in Database.outside", async () => {
    const work = async () => {
      await service.host.tx.update(Member, { id: 6 }, { name: 'Undone' });
      const outside = app.get(Database).outside(() => service.find(6));
      asked.open();
      await Promise.all([outside, other]);
      throw undo;
    };
    const asked = latch();
    const other = asked.opened.then(() => asAcme(() => service.findMany([6])));
    await expect(asAcme(() => service.inTransaction(work))).rejects.toBe(undo);
    expect([(await other).get(6).name, await nameOf(6)]).toEqual(['Ada', 'Ada']);
  });

  it('evict after their commit, and carry on after a NESTED one has failed', async () => {
    expect([await nameOf(3), await nameOf(4)]).toEqual(['Ada', 'Ada']);
    const failing = () => service.rename(4, 'Undone').then(() => Promise.reject(undo));
    const work = () => service.inSavepoint(failing).catch(() => service.rename(3, 'Alan'));
    await asAcme(() => service.inTransaction(work));
    expect([await nameOf(3), await nameOf(4)]).toEqual(['Alan', 'Ada']);
  });
});

it("fills no cache from TypeORM's result cache, which other code still uses", async () => {
  await service.throughResultCache(5);
  await asAcme(() => service.rename(5, 'Alan'));
  expect(await asAcme(() => service.nameOf(5))).toBe('Alan');
  expect((await service.throughResultCache(5)).name).toBe('Ada');
});

it("loads a cached entity's lazy relation for each caller", async () => {
  for (let read = 0; read < 2; read++) {
    const member = await asAcme(() => service.find(1));
    expect(Object.keys(member)).not.toContain('__team__');
    expect(await member.team).toEqual({ id: 7 });
  }
});

it('refuses a Decimal, and a DateTime as a key, until their encodings are registered', async () => {
  const at = () => DateTime.fromISO('2027-01-01T12:00', { zone: 'Asia/Shanghai' });
  const price = new Decimal('0.1');
  await expect(service.remember(1, price)).rejects.toThrow('registerEncoding(Decimal');
  await expect(service.remember(at(), 1)).rejects.toThrow('registerEncoding(DateTime');
  await service.remember(2, at());
  expect((await service.remember(2, null)).weekNumber).toBe(53);

  registerEncoding(Decimal, {
    encode: (amount) => amount.valueOf(),
    decode: (text) => new Decimal(text),
    immutable: true,
  });
  registerEncoding(DateTime, {
    encode: (time: any) => ({
      at: time.toMillis(),
      zone: time.zone.type === 'system' ? 'system' : time.zoneName,
      locale: time.locale,
    }),
    decode: ({ at, zone, locale }) => DateTime.fromMillis(at, { zone, locale }),
    immutable: true,
  });
  await service.remember(at(), { price, at: at() });
  const hit = await service.remember(at(), null);
  expect([hit.price.plus('0.2').toString(), hit.at.equals(at())]).toEqual(['0.3', true]);
  const now = DateTime.now();
  expect((await service.remember(3, now)).equals(now)).toBe(true);
});
