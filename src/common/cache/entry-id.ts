// An entry's id is its key's id. If it belongs to a tenant, the tenant's id comes first.

/** No key's id begins with this. */
const HAS_TENANT = '~@';

export interface EntryName {
  readonly tenant: string | undefined;
  readonly keyId: string;
}

export function entryId(tenant: string | undefined, keyId: string): string {
  return tenant === undefined ? keyId : `${HAS_TENANT}${tenant.length}:${tenant}${keyId}`;
}

export function parseEntryId(id: string): EntryName {
  if (!id.startsWith(HAS_TENANT)) return { tenant: undefined, keyId: id };
  const start = id.indexOf(':') + 1;
  const end = start + Number(id.slice(HAS_TENANT.length, start - 1));
  return { tenant: id.slice(start, end), keyId: id.slice(end) };
}
