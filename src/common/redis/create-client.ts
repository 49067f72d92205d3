import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisAddress } from './redis-url.js';

export type RedisClient = Redis | Cluster;

const RECONNECT_DELAY_MS = 100;
const reconnect = () => RECONNECT_DELAY_MS * (1 + Math.random());

/**
 * Creates a client that sends each command at most once, and never queues one. By default ioredis
 * queues commands while offline and resends them after a reconnect, so a command could run twice,
 * or long after its caller was told that it had failed.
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
      // The ready check asks a random master, and restarts the connection if that master is still
      // connecting. It is not needed: a cluster that is down says so in every reply.
      enableReadyCheck: false,
      clusterRetryStrategy: reconnect,
      retryDelayOnFailover: 0,
      retryDelayOnClusterDown: 0,
      maxRedirections: 4,
      slotsRefreshInterval: 5_000,
      // Keep the host name unresolved, since a TLS certificate is for the name and not the IP.
      dnsLookup: (host, done) => done(null, host),
    });
    // Connect now. A node would connect on its first command, and reject others in the meantime.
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
    // READONLY means that the master has become a replica. Reconnecting finds the new master.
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
  // If the database does not exist, ioredis would emit an error and then use database 0.
  return client.on('error', (error: Error & { command?: { name: string } }) => {
    if (error.command?.name === 'select') client.disconnect(true);
  });
}
