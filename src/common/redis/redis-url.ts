export interface RedisAddress {
  readonly topology: 'single' | 'sentinel' | 'cluster';
  readonly nodes: readonly { host: string; port: number }[];
  readonly tls: boolean;
  readonly username?: string;
  readonly password?: string;
  readonly db: number;
  /** The master's name and the sentinels' own credentials. */
  readonly sentinel?: { name: string; username?: string; password?: string };
}

// `new URL` cannot take a list of hosts. The last @ ends the credentials, so a password may hold one.
const SHAPE =
  /^redis(?<tls>s)?(?:\+(?<kind>sentinel|cluster))?:\/\/(?:(?<user>[^:@/]*)(?::(?<password>.*))?@)?(?<hosts>[^/?@]+)(?:\/(?<path>[^?@]*))?(?:\?(?<query>[^@]*))?$/i;
const NODE = /^(?:\[(?<ipv6>[\da-f:.]+)\]|(?<host>[\w.-]+))(?::(?<port>\d{1,5}))?$/i;

/** Errors never quote the URL, since it may contain a password. */
export function parseRedisUrl(url: string): RedisAddress {
  const parts = SHAPE.exec(url.trim())?.groups;
  if (!parts?.hosts) {
    throw new TypeError(
      'A Redis URL looks like redis://host:port, redis+sentinel://host:port,host:port/name or ' +
        'redis+cluster://host:port,host:port, with rediss for TLS.',
    );
  }
  if (parts.user && parts.password === undefined) {
    throw new TypeError(
      'In a Redis URL, a colon comes before the password: redis://:password@host.',
    );
  }
  const topology = (parts.kind?.toLowerCase() ?? 'single') as RedisAddress['topology'];
  const nodes = parts.hosts.split(',').map((node) => parseNode(node, topology));
  if (topology === 'single' && nodes.length > 1) {
    throw new TypeError(
      'A Redis URL with several hosts needs redis+sentinel:// or redis+cluster://.',
    );
  }
  const path = (parts.path ?? '').split('/').filter(Boolean);
  const query = new URLSearchParams(parts.query);
  const sentinel = topology === 'sentinel' ? parseSentinel(path.shift(), query) : undefined;
  const [unknown] = query.keys();
  if (unknown !== undefined)
    throw new TypeError(`A Redis URL has an option that is not known here.`);
  const db = Number(path.join('/'));
  if (!Number.isInteger(db) || db < 0 || (topology === 'cluster' && db !== 0)) {
    throw new TypeError('The database in a Redis URL is a number, and on Cluster can only be 0.');
  }
  const credentials = { username: decode(parts.user), password: decode(parts.password) };
  return { topology, nodes, tls: Boolean(parts.tls), ...credentials, db, sentinel };
}

function parseNode(node: string, topology: RedisAddress['topology']) {
  const parts = NODE.exec(node.trim())?.groups;
  const host = parts?.ipv6 ?? parts?.host;
  const port = Number(parts?.port ?? (topology === 'sentinel' ? 26379 : 6379));
  if (!host || port > 65535) throw new TypeError('A host in a Redis URL looks like name:port.');
  return { host, port };
}

function parseSentinel(name: string | undefined, query: URLSearchParams) {
  if (!name) throw new TypeError(`A Sentinel URL ends with the master's name: …:26379/mymaster.`);
  const take = (option: string) => {
    const value = query.get(option) ?? undefined;
    query.delete(option);
    return value;
  };
  return { name, username: take('sentinelUsername'), password: take('sentinelPassword') };
}

function decode(credential: string | undefined): string | undefined {
  try {
    return credential ? decodeURIComponent(credential) : undefined;
  } catch {
    throw new TypeError('In the password of a Redis URL, write % as %25.');
  }
}
