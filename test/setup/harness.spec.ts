import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createConnection } from 'mysql2/promise';
import { listenError } from '../../scripts/servers/ports.js';
import {
  reservePort,
  ROOT,
  startInstance,
  startLink,
  temporaryFolder,
  until,
  useServers,
} from '../support/index.js';

// Every fault test trusts these tools to cause the fault that they name.
const servers = useServers({ topology: 'single' });

describe('servers', () => {
  it('keep what they acknowledged through kill -9', async () => {
    const { mysql, redis } = servers;
    await mysql.query('CREATE TABLE kept (id INT PRIMARY KEY); INSERT INTO kept VALUES (7)');
    await redis.call('SET', 'kept', 7);
    for (const server of [mysql, redis]) {
      await server.kill();
      expect(await listenError(server.port)).toBeUndefined();
      await server.start();
    }
    expect(await mysql.query('SELECT id FROM kept')).toEqual([{ id: 7 }]);
    expect(await redis.call('GET', 'kept')).toBe('7');
  });

  it('answer nothing from the moment that they are frozen', async () => {
    const connection = await servers.mysql.connect();
    const answered = [];
    for (let round = 0; round < 100; round++) {
      await servers.mysql.freeze();
      const reply = connection.query('SELECT 1');
      if (await Promise.race([reply, sleep(5)])) answered.push(round);
      servers.mysql.thaw();
      await reply;
      await sleep(2);
    }
    await connection.end();
    expect(answered).toEqual([]);
  });

  it("give the app's account its database and the binlog, and nothing else", async () => {
    const connection = await createConnection({
      uri: await servers.mysql.createDatabase(),
      allowPublicKeyRetrieval: true,
    });
    await connection.query('CREATE TABLE own (id INT PRIMARY KEY)');
    await connection.query('SHOW BINARY LOGS');
    await connection.query('SHOW REPLICA STATUS');
    await expect(connection.query('SELECT * FROM mysql.user')).rejects.toThrow('denied');
    await expect(connection.query('SET GLOBAL read_only = 0')).rejects.toThrow('denied');
    await connection.end();
  });

  it('do not outlive a killed run, even when frozen', async () => {
    const script = `
      const { startRedis } = await import('./scripts/harness/redis.js');
      const redis = await startRedis();
      await redis.freeze();
      console.log(JSON.stringify({ port: redis.port, dir: redis.dir }));`;
    const run = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: ROOT });
    const { port, dir } = JSON.parse(String(await once(run.stdout, 'data')));
    expect(await listenError(port)).toBeDefined();
    run.kill('SIGKILL');
    await until(async () => !(await listenError(port)) && !existsSync(dir));
  });

  it("leave other servers' temporary tables alone while they are installed", async () => {
    const { dir, remove } = await temporaryFolder();
    const othersTable = '#sql-temptable-1-1-1.MAI';
    writeFileSync(`${dir}/${othersTable}`, '');
    const script = `
      const { findMysql, installMysqlData } = await import('./scripts/servers/mysql.js');
      await installMysqlData(await findMysql(), process.env.TMPDIR + '/data');`;
    await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
      cwd: ROOT,
      env: { ...process.env, TMPDIR: dir },
    });
    expect(readdirSync(dir).sort()).toEqual([othersTable, 'data']);
    await remove();
  });

  it('keep their port while they are down', async () => {
    const { port } = servers.redis;
    await servers.redis.kill();
    await expect(reservePort(`${port}-${port}`)).rejects.toThrow('No port is free');
    await servers.redis.start();
  });
});

describe('a link', () => {
  let link;
  beforeEach(async () => {
    link = await startLink(servers.redis);
    await servers.redis.call('SET', 'n', 0);
  });
  afterEach(() => link.stop());

  async function connect() {
    const socket = net.connect(link.port, '127.0.0.1').setEncoding('utf8');
    socket.write(`AUTH ${servers.redis.password}\r\n`);
    await once(socket, 'data');
    const client = {
      received: '',
      increment: () => socket.write('INCR n\r\n'),
      failure: once(socket, 'error').then(([error]) => error.code),
    };
    socket.on('data', (text: string) => (client.received += text));
    return client;
  }
  const counted = () => until(async () => (await servers.redis.call('GET', 'n')) === '1');

  it('when cut, resets and refuses until healed', async () => {
    const client = await connect();
    link.cut();
    expect(await client.failure).toBe('ECONNRESET');
    await expect(connect()).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    link.heal();
    (await connect()).increment();
    await counted();
  });

  it('when stalled, passes nothing until healed', async () => {
    const client = await connect();
    link.stall();
    client.increment();
    await expect(until(() => client.received, { timeout: 100 })).rejects.toThrow();
    expect(await servers.redis.call('GET', 'n')).toBe('0');
    link.heal();
    expect(await until(() => client.received)).toBe(':1\r\n');
  });

  it('loses the reply to a request that took effect', async () => {
    const client = await connect();
    const dropped = link.dropReplyTo(/incr/i);
    client.increment();
    await dropped;
    expect(await client.failure).toBe('ECONNRESET');
    expect(client.received).toBe('');
    await counted();
  });

  it('holds one reply while other connections carry on', async () => {
    const [slow, other] = [await connect(), await connect()];
    const held = link.holdReplyTo('INCR');
    slow.increment();
    const release = await held;
    other.increment();
    expect(await until(() => other.received)).toBe(':2\r\n');
    expect(slow.received).toBe('');
    release();
    expect(await until(() => slow.received)).toBe(':1\r\n');
  });
});

it("shows a failed instance's output, and hands it nothing of this environment", async () => {
  const { dir, remove } = await temporaryFolder();
  const entry = `${dir}/main.js`;
  writeFileSync(entry, 'console.error(`cache: ${process.env.CACHE_REDIS_URL}`); process.exit(3)');
  jest.replaceProperty(process, 'env', { ...process.env, CACHE_REDIS_URL: 'redis://real' });
  await expect(startInstance({ ...servers, entry })).rejects.toThrow(/code 3.*\ncache: undefined/);
  await remove();
});
