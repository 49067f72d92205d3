/**
 * Begins each of the cache's scripts, and gives it `server` and `now` (in milliseconds).
 *
 * A Redis that was restored or promoted can hold what was since deleted. It has a new replication
 * id, so whatever was stored under another `server` is void. Since nothing is of use after a
 * restart or a failover, nothing goes to the append-only file or to replicas: no write waits for
 * the disk.
 */
export const PRELUDE = `
redis.set_repl(redis.REPL_NONE)
local info = redis.call('INFO', 'replication')
if not info:find('role:master', 1, true) then return redis.error_reply('READONLY not a master') end
local server = info:match('master_replid:(%x+)')
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
`;
