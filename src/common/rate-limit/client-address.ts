import { isIPv4, isIPv6 } from 'node:net';

/** Some proxies add the client's port, which differs for each connection. */
const WITH_PORT = /^(?:([\d.]+)|\[(.+)\])(?::\d+)?$/;

/** The address to count against. For IPv6 it is the /64 prefix, since one client owns all of it. */
export function clientAddress(request: { ip?: string }): string {
  const ip = (request.ip ?? '').replace(WITH_PORT, '$1$2');
  const unmapped = ip.replace(/^::ffff:/i, '');
  if (isIPv4(unmapped) || !isIPv6(ip)) return unmapped;
  const [head = [], tail = []] = ip.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16).toString(16))
    .join(':');
}
