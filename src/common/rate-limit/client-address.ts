import { isIPv4, isIPv6 } from 'node:net';

/** The address to count against. For IPv6 that is the /64, since one client holds all of it. */
export function clientAddress({ ip = '' }: { ip?: string }): string {
  const unmapped = ip.replace(/^::ffff:/i, '');
  if (isIPv4(unmapped) || !isIPv6(ip)) return unmapped;
  const [head = [], tail = []] = ip.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => parseInt(group, 16).toString(16))
    .join(':');
}
