import { createHash } from 'node:crypto';

/** A Lua script, whose keys must all lie in one hash slot. `Reply` is what it returns. */
export class RedisScript<Reply> {
  declare private readonly reply: Reply;
  readonly sha: string;

  constructor(readonly source: string) {
    this.sha = createHash('sha1').update(source).digest('hex');
  }
}
