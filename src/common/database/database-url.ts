export interface DatabaseAddress {
  readonly host: string;
  readonly port: number;
  readonly username: string;
  readonly password: string;
  readonly database: string;
  readonly ssl?: object;
}

/** Its errors never quote the URL, which holds a password. */
export function parseDatabaseUrl(text: string): DatabaseAddress {
  const url = URL.parse(text);
  if (
    !url ||
    !/^(mysql|mariadb):$/.test(url.protocol) ||
    !/^\/[^/@]+$/.test(url.pathname) ||
    url.hash
  ) {
    throw new TypeError(
      'Must look like mysql://user:password@host:port/name. In a password, write / as %2F, ' +
        '# as %23 and ? as %3F',
    );
  }
  if (!['', '?ssl=true'].includes(url.search)) throw new TypeError('Its only option is ?ssl=true');
  try {
    return {
      host: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port || 3306),
      username: decodeURIComponent(url.username),
      password: decodeURIComponent(url.password),
      database: decodeURIComponent(url.pathname.slice(1)),
      ssl: url.search ? { rejectUnauthorized: true, verifyIdentity: true } : undefined,
    };
  } catch {
    throw new TypeError('In the password, write % as %25');
  }
}
