import { existsSync, readFileSync } from 'node:fs';
import { Logger } from '@nestjs/common';
import { parse, populate } from 'dotenv';
import { describeError } from '../common/observability/index.js';
import { type Config, ConfigError } from '../config.js';
import { JsonLogger } from './logger.js';

/** Sets up configuration and logging for a command, and prints a message and exits if it fails. */
export async function runProcess<Needed extends Pick<Config, 'LOG_LEVEL'>>(
  verb: string,
  readNeeded: () => Needed,
  command: (config: Needed) => Promise<void>,
): Promise<void> {
  try {
    // Node's own parser drops the setting that follows a BOM, a line of spaces or an indented comment.
    if (existsSync('.env')) populate(process.env, parse(readFileSync('.env')));
    const config = readNeeded();
    Logger.overrideLogger(new JsonLogger(config.LOG_LEVEL));
    await command(config);
  } catch (error) {
    if (error instanceof ConfigError) console.error(error.message);
    else new Logger('Breakwater').fatal(`Cannot ${verb}: ${describeError(error)}`);
    process.exit(1);
  }
}
