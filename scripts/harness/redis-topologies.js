import { LOOPBACK, reservePort } from '../servers/ports.js';
import { generateSecret } from '../servers/secrets.js';
import { until } from './async.js';
import { startRedis, startRedisProcess } from './redis.js';
import { startAll, stopAll } from './throwaway.js';

const MASTER_NAME = 'breakwater';
const SLOTS = 16384;
// Long enough that a busy machine is not mistaken for a dead node.
const DOWN_AFTER_MS = 2000;
const SENTINEL_GREETING_MS = 2000;
const FORMING = { timeout: 40_000, interval: 100 };

/** One master, two replicas and three sentinels. */
export async function startRedisSentinel() {
  const password = generateSecret();
  const sentinelPassword = generateSecret();
  const nodes = await startAll(times(3, () => startNode(password)));
  const [first, ...replicas] = nodes;
  await each(replicas, async (replica) => {
    await replica.call('REPLICAOF', LOOPBACK, first.port);
    await replica.call('CONFIG', 'REWRITE');
  });
  await replicating(first, 2);

  const config = [
    `sentinel monitor ${MASTER_NAME} ${LOOPBACK} ${first.port} 2`,
    `sentinel auth-pass ${MASTER_NAME} ${password}`,
    `sentinel down-after-milliseconds ${MASTER_NAME} ${DOWN_AFTER_MS}`,
    `sentinel failover-timeout ${MASTER_NAME} ${2 * DOWN_AFTER_MS}`,
  ];
  const sentinels = await startAll(
    times(3, () => startRedisProcess({ password: sentinelPassword, config, args: ['--sentinel'] })),
  );
  const knows = async (sentinel, what) =>
    (await sentinel.call('SENTINEL', what, MASTER_NAME)).length === 2;
  const greetEvery = (milliseconds) =>
    each(sentinels, (one) => one.call('SENTINEL', 'DEBUG', 'PUBLISH-PERIOD', milliseconds));
  // They find each other by their greetings, so those come faster until they have.
  await greetEvery(FORMING.interval);
  await each(sentinels, (sentinel) =>
    until(async () => (await knows(sentinel, 'REPLICAS')) && knows(sentinel, 'SENTINELS'), FORMING),
  );
  await greetEvery(SENTINEL_GREETING_MS);

  /**
   * The node that every sentinel has as master. The one that leads a failover switches a second
   * after the others, and its announcement makes clients reconnect once more.
   */
  const master = () =>
    until(async () => {
      const [port, ...others] = await each(sentinels, masterPortOf);
      return others.every((other) => other === port) && nodes.find((node) => node.port === port);
    }, FORMING);
  return {
    url: `redis+sentinel://:${password}@${addresses(sentinels)}/${MASTER_NAME}?sentinelPassword=${sentinelPassword}`,
    nodes,
    sentinels,
    master,
    masters: async () => [await master()],
    call: async (...command) => (await master()).call(...command),
    stop: () => stopAll(sentinels, nodes),
  };
}

/** Three masters, each with one replica. */
export async function startRedisCluster() {
  const password = generateSecret();
  const buses = await Promise.all(times(6, () => reservePort()));
  const nodes = await startAll(
    buses.map((bus) =>
      startNode(password, [
        'cluster-enabled yes',
        `cluster-port ${bus.port}`,
        `cluster-node-timeout ${DOWN_AFTER_MS}`,
        'cluster-replica-validity-factor 0',
      ]),
    ),
  );
  await formCluster(nodes, buses);

  const ranges = async () =>
    (await askAny(nodes, 'CLUSTER', 'SLOTS')).map(([from, to, [, port]]) => ({
      from,
      to,
      node: nodes.find((node) => node.port === port),
    }));
  const masters = async () => [...new Set((await ranges()).map(({ node }) => node))];
  /** The master that serves `key`. */
  const master = async (key = '') => {
    const slot = await askAny(nodes, 'CLUSTER', 'KEYSLOT', key);
    return (await ranges()).find(({ from, to }) => from <= slot && slot <= to).node;
  };
  /** Goes to the master of the command's key. With no key, such as KEYS, it goes to them all. */
  const call = async (...command) => {
    const [key] = await Promise.any(nodes.map((node) => keysOf(command, node)));
    if (key !== undefined) return (await master(key)).call(...command);
    return (await each(await masters(), (node) => node.call(...command))).flat();
  };
  return {
    url: `redis+cluster://:${password}@${addresses(nodes)}`,
    nodes,
    master,
    masters,
    call,
    stop: async () => {
      await stopAll(nodes);
      for (const bus of buses.splice(0)) bus.release();
    },
  };
}

export function startRedisTopology(name) {
  if (name === 'single') return startRedis();
  if (name === 'sentinel') return startRedisSentinel();
  if (name === 'cluster') return startRedisCluster();
  throw new Error(`A Redis topology is single, sentinel or cluster, not "${name}".`);
}

async function formCluster(nodes, buses) {
  const masters = nodes.slice(0, 3);
  const boundary = (index) => Math.round((SLOTS * index) / masters.length);
  await each(nodes, (node, index) => node.call('CLUSTER', 'SET-CONFIG-EPOCH', index + 1));
  await each(masters, (node, index) =>
    node.call('CLUSTER', 'ADDSLOTSRANGE', boundary(index), boundary(index + 1) - 1),
  );
  // Introducing every pair is quicker than waiting for gossip.
  await each(nodes, (node, index) =>
    each(nodes.slice(0, index), ({ port }, other) =>
      node.call('CLUSTER', 'MEET', LOOPBACK, port, buses[other].port),
    ),
  );
  await each(masters, async (master, index) => {
    const id = await master.call('CLUSTER', 'MYID');
    await until(() => nodes[masters.length + index].call('CLUSTER', 'REPLICATE', id), FORMING);
    await replicating(master, 1);
  });
  const isFormed = async (node) =>
    (await node.call('CLUSTER', 'INFO')).includes('cluster_state:ok') &&
    (await node.call('CLUSTER', 'NODES')).match(/slave/g)?.length === masters.length;
  await each(nodes, (node) => until(() => isFormed(node), FORMING));
}

function startNode(password, config = []) {
  return startRedis({
    password,
    config: [`masterauth ${password}`, 'repl-diskless-sync no', ...config],
  });
}

function replicating(master, count) {
  const online = async () => (await master.call('INFO', 'replication')).match(/state=online/g);
  return until(async () => (await online())?.length === count, FORMING);
}

async function masterPortOf(sentinel) {
  const fields = await sentinel.call('SENTINEL', 'MASTER', MASTER_NAME);
  return Number(fields[fields.indexOf('port') + 1]);
}

/** The first answer, so that a dead or frozen node holds nothing up. */
function askAny(nodes, ...command) {
  return Promise.any(nodes.map((node) => node.call(...command)));
}

function keysOf(command, node) {
  return node.call('COMMAND', 'GETKEYS', ...command).catch((error) => {
    // Redis answers a command that has no key with an error.
    if (error.name === 'ReplyError') return [];
    throw error;
  });
}

const times = (length, make) => Array.from({ length }, make);
const each = (items, fn) => Promise.all(items.map(fn));
const addresses = (nodes) => nodes.map(({ port }) => `${LOOPBACK}:${port}`).join(',');
