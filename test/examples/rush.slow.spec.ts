import { createShoppers, mapConcurrent, useFleet } from '../support/index.js';
import { expectFollowers, useCompiledExamples } from './support.js';

const fleet = useFleet({ sharedMysql: true, entry: useCompiledExamples('checked') });

describe('follows', () => {
  const send = (method, follower, followee, via) =>
    fleet.instances[via % 2].api[method](`/v1/me/following/${followee.id}`, follower);
  const erase = ({ id }) => fleet.b.api.admin.post(`/v1/admin/users/${id}/erase`);
  /** Keeps all 256 connections to each instance busy. */
  const statusesOfRush = async (calls) =>
    new Set(await mapConcurrent(calls, 512, async (call: any) => (await call()).status));

  it('counts exactly 10,000 users who follow one account at once, then repeats, unfollows and an erasure', async () => {
    const [star, ...fans] = await createShoppers(fleet.a.api, 10_001);
    await expectFollowers(fleet, star, 0);

    const following = fans.map((fan, index) => () => send('put', fan, star, index));
    expect(await statusesOfRush(following)).toEqual(new Set([204]));
    await expectFollowers(fleet, star, 10_000);

    const twiceEach = fans
      .slice(0, 1_000)
      .flatMap((fan, index) =>
        [0, 1].map((via) => () => send(index < 400 ? 'delete' : 'put', fan, star, via)),
      );
    expect(await statusesOfRush(twiceEach)).toEqual(new Set([204]));
    await expectFollowers(fleet, star, 9_600);

    expect((await erase(star)).status).toBe(200);
    await expectFollowers(fleet, star, 0);
  }, 180_000);
});
