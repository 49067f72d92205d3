import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { ROOT, temporaryFolder } from '../support/index.js';
import { run } from './projects.js';

/**
 * npm ignores whatever was published later, so no new release can fail these tests. Move it forward
 * when package.json comes to need a newer version of something.
 */
const PUBLISHED_BEFORE = '2026-12-31T22:00:00Z';
/** None of these changes how npm resolves a conflict. */
const QUIETLY = ['--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund'];

export type Host = Awaited<ReturnType<typeof createHost>>;

/** An app outside the checkout, with its own packages installed, and not yet Breakwater. */
export async function createHost(type: 'module' | 'commonjs', dependencies: object) {
  const { dir, remove } = await temporaryFolder('host');
  const install = (...packages: string[]) =>
    run(['npm', 'install', `--before=${PUBLISHED_BEFORE}`, ...QUIETLY, ...packages], dir);
  writeFileSync(`${dir}/package.json`, JSON.stringify({ type, dependencies }));
  await install();

  return {
    dir,
    remove,
    install,

    async installBreakwater() {
      // The tests are running on this build, so it must not be made again.
      const pack = ['npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', dir];
      await install(`./${(await run(pack, ROOT)).trim()}`);
    },

    /** The version of each installed copy of a package. The app's own copy comes first. */
    versionsOf(name: string): string[] {
      const { packages } = JSON.parse(readFileSync(`${dir}/package-lock.json`, 'utf8'));
      return Object.keys(packages)
        .filter((folder) => folder.endsWith(`node_modules/${name}`))
        .sort((a, b) => a.length - b.length)
        .map((folder) => packages[folder].version);
    },

    copy: (fixture: string) => cpSync(`${__dirname}/fixtures/${fixture}`, dir, { recursive: true }),

    /** Returns the compiler's errors. */
    compile: (tsconfig: string) => run(['node', `${__dirname}/compile.js`, tsconfig], dir),
  };
}
