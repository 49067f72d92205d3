/** One field of a reply to INFO, or `undefined` if the server leaves it out. */
export function fieldOf(info: string, name: string): string | undefined {
  const start = `\n${info}`.indexOf(`\n${name}:`);
  return start < 0 ? undefined : /^\S*/.exec(info.slice(start + name.length + 1))![0];
}

/**
 * An id that changes when Redis restarts or a replica is promoted, which is when writes can be
 * lost. A replica has none, since it shows its master's replication id. Where a service hides that
 * id, the id of the process stands in for it.
 */
export function serverIdOf(info: string): string | undefined {
  if (isReplica(info)) return undefined;
  return fieldOf(info, 'master_replid') ?? fieldOf(info, 'run_id');
}

/** The smallest section of INFO in which this server shows its id. */
export function sectionWithServerId(info: string): string {
  return fieldOf(info, 'master_replid') ? 'replication' : 'default';
}

export function isReplica(info: string): boolean {
  return (fieldOf(info, 'role') ?? 'master') !== 'master';
}

/** Includes the replicas that are still loading their first copy. */
export function attachedReplicas(info: string): number {
  return Number(fieldOf(info, 'connected_slaves') ?? 0);
}

export function onlineReplicas(info: string): number {
  return info.match(/state=online/g)?.length ?? 0;
}
