import { randomBytes, scrypt, type ScryptOptions, timingSafeEqual } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { Injectable } from '@nestjs/common';
import { Metrics } from '../../common/observability/index.js';
import { Bulkhead, Callers } from '../../common/resilience/index.js';

interface Cost {
  /** The binary logarithm of scrypt's N. */
  readonly ln: number;
  readonly r: number;
  readonly p: number;
}

/** Of the settings that OWASP rates as equally strong, the one that takes 16 MiB. */
const COST: Cost = { ln: 14, r: 8, p: 5 };
const SALT_BYTES = 16;
const KEY_BYTES = 32;
const STORED = /^\$scrypt\$ln=(\d+),r=(\d+),p=(\d+)\$([\w+/]{22})\$([\w+/]{43})$/;

const derive = promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt);

/** Hashes passwords off the event loop, and so few at once that a rush cannot starve a sale. */
@Injectable()
export class PasswordHasher {
  private readonly bulkhead: Bulkhead;

  constructor(
    metrics: Metrics,
    private readonly callers: Callers,
  ) {
    // Leaves a core to the event loop, and two of Node's four pool threads to files and DNS.
    const maxRunning = availableParallelism() > 2 ? 2 : 1;
    const bounds = { name: 'password hashing', maxRunning, maxWaiting: 100, maxWaitMs: 4_000 };
    this.bulkhead = new Bulkhead(bounds, metrics);
  }

  /** In the PHC format, which carries the cost, so that raising it locks nobody out. */
  async hash(password: string): Promise<string> {
    const salt = randomBytes(SALT_BYTES);
    const key = await this.deriveKey(password, salt, COST);
    return `$scrypt$ln=${COST.ln},r=${COST.r},p=${COST.p}$${encode(salt)}$${encode(key)}`;
  }

  /** Takes as long where there is no hash, so that the time does not tell who has an account. */
  async verify(password: string, stored: string | null | undefined): Promise<boolean> {
    const [, ln, r, p, salt, key] = STORED.exec(stored ?? '') ?? [];
    if (!salt || !key) return this.hash(password).then(() => false);
    const cost = { ln: Number(ln), r: Number(r), p: Number(p) };
    const derived = await this.deriveKey(password, Buffer.from(salt, 'base64'), cost);
    return timingSafeEqual(derived, Buffer.from(key, 'base64'));
  }

  private deriveKey(password: string, salt: Buffer, { ln, r, p }: Cost): Promise<Buffer> {
    const options = { N: 2 ** ln, r, p, maxmem: 256 * r * 2 ** ln };
    // Keyboards differ in how they compose the same accented letter.
    const work = () => derive(password.normalize('NFKC'), salt, KEY_BYTES, options);
    return this.bulkhead.run(work, this.callers.current);
  }
}

const encode = (bytes: Buffer): string => bytes.toString('base64').replaceAll('=', '');
