import { awaitPendingWrites } from '../../scripts/upgrade/questions.js';
import { useServers } from '../support/index.js';
import { expectSameAnswers, expectWholeProducts, FIXTURES, useUpgraded } from './support.js';

const servers = useServers({ topology: 'single', sharedMysql: true });

// With no binlog to follow, nothing empties the caches when the tables change.
describe.each(FIXTURES)('the data of $name, with BINLOG=off', (fixture) => {
  const shop = useUpgraded(fixture, servers, { BINLOG: 'off' });

  it('serves no product in the shape that the release cached', async () => {
    await expectWholeProducts(shop.api, fixture);
  });

  it('gives every answer that the release gave', async () => {
    await awaitPendingWrites(shop.api, fixture.story);
    await expectSameAnswers(shop.api, fixture.answers);
  });
});
