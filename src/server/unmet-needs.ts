import semver from 'semver';

const NEST = '@nestjs/core';

/**
 * Says what an app must do before it can run the shop, or returns nothing if it is ready.
 * @param needs The range of versions that the shop needs, by package.
 */
export function describeUnmetNeeds(
  needs: Readonly<Record<string, string>>,
  installedVersionOf: (name: string) => string | undefined,
): string | undefined {
  const unmet = Object.entries(needs)
    .map(([name, range]) => {
      const { major } = semver.minVersion(range)!;
      return { name, range, major, found: installedVersionOf(name) };
    })
    .filter(({ found, range }) => !found || !semver.satisfies(found, range));
  if (unmet.length === 0) return undefined;

  // No install command is offered here: an app has more to do to change its major version of Nest.
  const nest = unmet.find(({ name }) => name === NEST);
  if (nest?.found && semver.major(nest.found) !== nest.major) {
    return (
      `Breakwater's shop needs Nest ${nest.major}, and this app has Nest ${nest.found}. Move the ` +
      `app to Nest ${nest.major}, or run the shop in a project of its own. The decorators, which ` +
      "are imported from 'breakwater', also work on Nest 11."
    );
  }
  return [
    "Breakwater's shop needs packages that this app lacks:",
    ...unmet.map(({ name, range, found }) => `  ${name} ${range}${found ? `, not ${found}` : ''}`),
    'Install them with:',
    `  npm install ${unmet.map(({ name, major }) => `${name}@${major}`).join(' ')}`,
  ].join('\n');
}
