// This runs before the shop is loaded, so it must import neither Nest nor any other file of the shop.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { describeUnmetNeeds } from './unmet-needs.js';

interface Manifest {
  readonly name?: string;
  readonly version?: string;
  readonly dependencies: Record<string, string>;
}

const resolver = createRequire(import.meta.url);

/** Throws, with the command that mends it, unless the app has the packages that the shop needs. */
export function checkShopPackages(): void {
  const { dependencies } = resolver('../../shop-packages/package.json') as Manifest;
  const message = describeUnmetNeeds(dependencies, installedVersionOf);
  if (message) throw new Error(message);
}

function installedVersionOf(name: string): string | undefined {
  let folder: string;
  try {
    // A package's exports need not include its package.json, so look upwards from its main file.
    folder = path.dirname(resolver.resolve(name));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
  for (; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const file = path.join(folder, 'package.json');
    const manifest = existsSync(file) && (JSON.parse(readFileSync(file, 'utf8')) as Manifest);
    if (manifest && manifest.name === name) return manifest.version;
  }
  return undefined;
}
