export interface DatabaseAddress {
  readonly host: string;
  readonly port: number;
  readonly username: string;
  readonly password: string;
  readonly database: string;
  readonly ssl?: object;
  /**
   * Without TLS, MySQL 8 sends a public key with which the client encrypts its password. An
   * attacker on the network could send their own key, so this is allowed only on loopback, or if
   * the URL asks for it.
   */
  readonly allowPublicKeyRetrieval: boolean;
}

const TLS = '?ssl=true';
const TRUSTED_NETWORK = '?allowPublicKeyRetrieval=true';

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
  if (!['', TLS, TRUSTED_NETWORK].includes(url.search)) {
    throw new TypeError(`Its only options are ${TLS} and ${TRUSTED_NETWORK}`);
  }
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isLoopback = /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  try {
    return {
      host,
      port: Number(url.port || 3306),
      username: decodeURIComponent(url.username),
      password: decodeURIComponent(url.password),
      database: decodeURIComponent(url.pathname.slice(1)),
      ssl: url.search === TLS ? { rejectUnauthorized: true, verifyIdentity: true } : undefined,
      allowPublicKeyRetrieval: isLoopback || url.search === TRUSTED_NETWORK,
    };
  } catch {
    throw new TypeError('In the password, write % as %25');
  }
}
