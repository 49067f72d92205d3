import {
  startAll,
  startInstance,
  startLink,
  startMysql,
  startRedis,
  startRedisTopology,
  stopAll,
} from '../../scripts/harness/index.js';

export type Mysql = Awaited<ReturnType<typeof startMysql>>;
export type Redis = Awaited<ReturnType<typeof startRedis>>;
export type Link = Awaited<ReturnType<typeof startLink>>;
export type Instance = Awaited<ReturnType<typeof startInstance>>;

interface Servers {
  mysql: Mysql;
  /** On Sentinel or Cluster, only `url` and `call` are there. */
  redis: Redis;
}

/** The links are there with `links: true`. */
type Member = Instance & { mysqlLink: Link; redisLink: Link };

interface Fleet extends Servers {
  instances: Member[];
  a: Member;
  b: Member;
}

interface FleetOptions {
  instances?: number;
  env?: Record<string, string | undefined>;
  entry?: string;
  /** Gives each instance its own link to each server. A link fronts one Redis, never a topology. */
  links?: boolean;
}

/** Set by the Jest project, so that the end-to-end files run on each. */
declare const redisTopology: string;

export const START_TIMEOUT_MS = 180_000;

/** MySQL and Redis for the tests of this file or `describe`. Read its fields inside tests and hooks. */
export function useServers({ topology = redisTopology } = {}): Servers {
  const servers = {} as Servers;
  beforeAll(async () => {
    const [mysql, redis] = await startAll([startMysql(), startRedisTopology(topology)]);
    Object.assign(servers, { mysql, redis });
  }, START_TIMEOUT_MS);
  afterAll(() => stopAll(servers.mysql, servers.redis));
  return servers;
}

/** Like {@link useServers}, with instances of the built app on those servers. */
export function useFleet({ instances = 2, links = false, ...options }: FleetOptions = {}): Fleet {
  const started: { stop(): Promise<void> }[] = [];
  afterAll(() => stopAll(started));
  const fleet = useServers({ topology: links ? 'single' : undefined }) as Fleet;

  async function startMember() {
    if (!links) return startInstance({ ...options, mysql: fleet.mysql, redis: fleet.redis });
    const [mysqlLink, redisLink] = await startAll([startLink(fleet.mysql), startLink(fleet.redis)]);
    started.push(mysqlLink, redisLink);
    const instance = await startInstance({ ...options, mysql: mysqlLink, redis: redisLink });
    return Object.assign(instance, { mysqlLink, redisLink });
  }

  beforeAll(async () => {
    const members = await startAll(Array.from({ length: instances }, startMember));
    started.push(...members);
    Object.assign(fleet, { instances: members, a: members[0], b: members[1] });
  }, START_TIMEOUT_MS);
  return fleet;
}
