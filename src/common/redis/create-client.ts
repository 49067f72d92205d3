import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisAddress } from './redis-url.js';

export type RedisClient = Redis | Cluster;

const RECONNECT_DELAY_MS = 100;
const reconnect = () => RECONNECT_DELAY_MS * (1 + Math.random());

/**
 * A client that sends a command at most once and never holds one back. By default ioredis queues
 * while offline and resends after a reconnect, so a command could run twice, or long after its
 * caller was told that it had failed.
 */
export function createClient(address: RedisAddress, autoPipelining: boolean): RedisClient {
  const { username, password, nodes, sentinel } = address;
  const tls = address.tls ? {} : undefined;
  const node = {
    username,
    password,
    tls,
    protocol: 2,
    connectTimeout: 2_000,
    // Ends a handshake that is never answered. Commands have a shorter limit of their own.
    socketTimeout: 5_000,
    disconnectTimeout: 100,
    disableClientInfo: true,
    maxLoadingRetryTime: 200,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
  } satisfies RedisOptions;

  if (address.topology === 'cluster') {
    const cluster = new Cluster([...nodes], {
      redisOptions: node,
      enableOfflineQueue: false,
      // It asks a random master, and starts all over if that one is still connecting. A cluster that
      // is down says so in each reply.
      enableReadyCheck: false,
      clusterRetryStrategy: reconnect,
      retryDelayOnFailover: 0,
      retryDelayOnClusterDown: 0,
      maxRedirections: 4,
      slotsRefreshInterval: 5_000,
      // A certificate names the host, not its address.
      dnsLookup: (host, done) => done(null, host),
    });
    // Nodes connect lazily, and refuse every command but the first while they do.
    cluster.on('+node', (added: Redis) => {
      if (added.status === 'wait') added.connect().catch(() => {});
    });
    return cluster;
  }

  const client = new Redis({
    ...node,
    db: address.db,
    enableOfflineQueue: false,
    enableAutoPipelining: autoPipelining,
    retryStrategy: reconnect,
    // A master that was demoted: reconnecting finds the new one.
    reconnectOnError: (error) => error.message.includes('READONLY'),
    ...(sentinel
      ? {
          sentinels: [...nodes],
          name: sentinel.name,
          sentinelUsername: sentinel.username,
          sentinelPassword: sentinel.password,
          sentinelTLS: tls,
          enableTLSForSentinelMode: address.tls,
          sentinelCommandTimeout: 1_000,
          sentinelRetryStrategy: reconnect,
          sentinelReconnectStrategy: () => 1_000,
          failoverDetector: true,
        }
      : nodes[0]),
  });
  // If the server has no such database, ioredis reports it and then goes on in database 0.
  return client.on('error', (error: Error & { command?: { name: string } }) => {
    if (error.command?.name === 'select') client.disconnect(true);
  });
}
