import { randomUUID } from 'node:crypto';
import { foldEmail } from '../../src/modules/users/email.js';
import {
  EXTENDED_APP,
  importUsers,
  inOrderAtLockOf,
  newEmail,
  outcome,
  PASSWORD,
  signIn,
  signUp,
  tokenFor,
} from '../auth/accounts.js';
import { amend, hold } from '../orders/support.js';
import { createProduct, createShoppers, until, useFleet } from '../support/index.js';

const fleet = useFleet({ entry: EXTENDED_APP });

const count = async (from: string, params?) =>
  (await fleet.mysql.query(`SELECT COUNT(*) AS n FROM ${from}`, params))[0].n;

/** What each instance answers to the token, on a route that caches the session and trusts that. */
const statusesOf = (token) =>
  Promise.all(
    fleet.instances.map(async ({ api }) => (await api.get('/v1/me/points', { token })).status),
  );

async function member() {
  const { body: user } = await signUp(fleet.a.api);
  const token = await tokenFor(fleet.a.api, user.id);
  expect(await statusesOf(token)).toEqual([200, 200]);
  return { ...user, token };
}

describe('signing up and in', () => {
  it('takes an email in any case and with spaces, and stores no secret as it is', async () => {
    const { a, b, mysql } = fleet;
    const { status, body: user } = await signUp(a.api, { email: ' Ada@Example.com ' });
    expect(status).toBe(201);
    expect(user).toEqual({ id: expect.any(Number), email: 'ada@example.com', nickname: 'Ada' });
    expect(outcome(await signUp(b.api, { email: 'ADA@example.com' }))).toBe('409 email_taken');

    const { body: session } = await signIn(b.api, 'aDa@example.COM\t');
    expect(session.userId).toBe(user.id);
    expect((Date.parse(session.expiresAt) - Date.now()) / 86_400_000).toBeCloseTo(30, 2);
    expect((await a.api.get('/v1/me', { token: session.token })).body).toEqual(user);

    const rows = await mysql.query('SELECT * FROM users JOIN sessions ON user_id = id');
    expect(JSON.stringify(rows)).toContain('$argon2id$');
    expect(JSON.stringify(rows)).not.toContain(PASSWORD);
    expect(JSON.stringify(rows)).not.toContain(session.token);
  });

  it('answers a wrong password, an unknown email and a user with no password alike', async () => {
    const { api } = fleet.a;
    const [{ email }, imported] = [await member(), newEmail()];
    await importUsers(api, { email: imported });
    for (const attempt of [email, imported, newEmail()]) {
      expect(outcome(await signIn(api, attempt, 'a guess'))).toBe('401 invalid_credentials');
    }
  });

  it('refuses an email that was pasted with what stood around it', async () => {
    const pasted = ['mailto:a@b.io', '<a@b.io>', '"a@b.io"', '(a@b.io)', 'a@b.io,', 'a@b.io;'];
    const { body } = await importUsers(fleet.a.api, ...pasted.map((email) => ({ email })));
    expect(body.items).toMatchObject(pasted.map(() => ({ code: 'invalid_row' })));
    expect((await importUsers(fleet.a.api, { email: "o'neil+x@b.io" })).body.refused).toBe(0);
  });

  it('shows a new nickname at once on the other instance, and never the email', async () => {
    const [{ id, token }] = await createShoppers(fleet.a.api, 1);
    await fleet.b.api.get(`/v1/users/${id}`);
    const renamed = await fleet.a.api.patch('/v1/me', { token, body: { nickname: ' Grace ' } });
    expect(renamed.body).toEqual({ id, email: expect.any(String), nickname: 'Grace' });
    expect((await fleet.b.api.get(`/v1/users/${id}`)).body).toEqual({ id, nickname: 'Grace' });
  });

  it('gives each of many callers at once their own account', async () => {
    const shoppers = await createShoppers(fleet.a.api, 50);
    const answers = await Promise.all(
      shoppers.map(({ token }) => fleet.a.api.get('/v1/me', { token })),
    );
    expect(answers.map(({ body }) => body.id)).toEqual(shoppers.map(({ id }) => id));
  });

  it.each([
    ['its session is deleted', 'DELETE FROM sessions WHERE user_id = ?'],
    ['its session expires', `UPDATE sessions SET expires_at = '2020-01-01' WHERE user_id = ?`],
    ['another user has its id', `UPDATE users SET created_at = '2020-01-01' WHERE id = ?`],
  ])('neither shows nor renames an account once %s, whatever is cached', async (_, change) => {
    const [{ id, token }] = await createShoppers(fleet.a.api, 1);
    expect(await statusesOf(token)).toEqual([200, 200]);
    await fleet.mysql.query(change, [id]);
    const answers = [
      await fleet.a.api.get('/v1/me', { token }),
      await fleet.b.api.patch('/v1/me', { token, body: { nickname: 'Other' } }),
    ];
    expect(answers.map(outcome)).toEqual(['401 unauthorized', '401 unauthorized']);
    expect(await count(`users WHERE id = ? AND nickname = 'Other'`, [id])).toBe(0);
    // A later test counts the sessions that a sweep leaves.
    await fleet.mysql.query('DELETE FROM sessions WHERE user_id = ?', [id]);
  });

  it.each([
    ['a sign-up', (api) => signUp(api).then(({ body }) => body)],
    [
      'an import',
      (api) => importUsers(api, { email: newEmail() }).then(({ body }) => body.items[0]),
    ],
  ])('finds an id that was a 404 until %s created it', async (_, create) => {
    const [{ id }] = await createShoppers(fleet.a.api, 1);
    const next = id + 10_000;
    await fleet.mysql.query(`ALTER TABLE users AUTO_INCREMENT = ${next}`);
    expect((await fleet.b.api.get(`/v1/users/${next}`)).status).toBe(404);
    expect((await create(fleet.a.api)).id).toBe(next);
    expect((await fleet.b.api.get(`/v1/users/${next}`)).status).toBe(200);
  });
});

describe('users written with plain SQL', () => {
  const insert = (id, email) =>
    fleet.mysql.query(`INSERT INTO users (id, email, nickname) VALUES (?, ?, 'Sql')`, [id, email]);

  it('have one email whatever its case or spaces, but keep accents apart', async () => {
    const { insertId: id } = await insert(null, ' RENÉ@Example.com\r');
    await expect(insert(null, 'rené@example.com')).rejects.toThrow('Duplicate');
    const emails = ['René@example.com', 'rene\u0301@example.com', 'rene@example.com'];
    const { body } = await importUsers(fleet.a.api, ...emails.map((email) => ({ email })));
    expect(body.items.map((user) => user.id === id)).toEqual([true, true, false]);
  });

  it('are found, and never duplicated, if an accent is a character of its own', async () => {
    const { api } = fleet.a;
    const email = 'zo\u00eb@example.com';
    const { insertId: id } = await insert(null, 'ZOE\u0308@example.com');
    const found = await api.admin.get(`/v1/admin/users?email=${encodeURIComponent(email)}`);
    expect(found.body.items).toMatchObject([{ id, email }]);
    expect((await importUsers(api, { email })).body.items).toMatchObject([{ id, email }]);
    expect(outcome(await signUp(api, { email }))).toBe('409 email_taken');
    await api.admin.put(`/v1/admin/users/${id}/password`, { body: { password: PASSWORD } });
    expect((await signIn(api, email)).body.userId).toBe(id);
  });

  it('have every letter folded by MySQL to what the API folds it to', async () => {
    const letters = Array.from({ length: 0xd800 - 33 }, (_, at) => String.fromCharCode(33 + at));
    const [{ lower }] = await fleet.mysql.query('SELECT LOWER(? COLLATE utf8mb4_bin) AS lower', [
      letters.join(''),
    ]);
    const folded = letters.map(foldEmail).join(' ');
    expect(letters.filter((letter, at) => foldEmail(lower[at]) !== foldEmail(letter))).toEqual([]);
    const [{ isStable }] = await fleet.mysql.query(
      'SELECT LOWER(? COLLATE utf8mb4_bin) = ? AS isStable',
      [folded, folded],
    );
    expect(isStable).toBe(1);
  });

  it('are found, renamed, and removed with their cached sessions, on every instance', async () => {
    const shown = (nickname) =>
      until(async () => {
        const answers = await Promise.all(
          fleet.instances.map(({ api }) => api.get('/v1/users/5000')),
        );
        return answers.every(({ body }) => body.nickname === nickname);
      });
    await shown(undefined);
    await insert(5000, newEmail());
    await shown('Sql');
    await fleet.mysql.query(`UPDATE users SET nickname = 'Renamed' WHERE id = 5000`);
    await shown('Renamed');
    const token = await tokenFor(fleet.a.api, 5000);
    const bystander = await member();
    expect(await statusesOf(token)).toEqual([200, 200]);
    await fleet.mysql.query('DELETE FROM users WHERE id = 5000');
    await until(async () => (await statusesOf(token)).join() === '401,401', { timeout: 2000 });
    await shown(undefined);
    expect(await statusesOf(bystander.token)).toEqual([200, 200]);
  });
});

describe('importing', () => {
  it('gives 1,000 users in order, and the same ones to imports that race', async () => {
    const users = Array.from({ length: 1000 }, () => ({ email: newEmail() }));
    const lists = [users, users.toReversed(), users.slice(500), users];
    const answers = await Promise.all(
      lists.map((list, index) => importUsers(fleet.instances[index % 2].api, ...list)),
    );
    expect(answers.map(outcome)).toEqual(['201', '201', '201', '201']);
    const stored = new Map(answers[0].body.items.map(({ email, id }) => [email, { email, id }]));
    for (const [index, list] of lists.entries()) {
      expect(answers[index].body.items).toMatchObject(list.map(({ email }) => stored.get(email)));
    }
    const items = answers.flatMap(({ body }) => body.items);
    expect(items.filter(({ result }) => result === 'created')).toHaveLength(1000);
    expect(await count('users WHERE email IN (?)', [[...stored.keys()]])).toBe(1000);
  });

  it('creates 500 users and links 500 others in a few statements', async () => {
    const users = Array.from({ length: 1000 }, () => ({ email: newEmail() }));
    await importUsers(fleet.a.api, ...users.slice(500));
    const linked = users.map((user) => ({ ...user, externalId: randomUUID() }));
    await fleet.mysql.query(`SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON`);
    const { body } = await importUsers(fleet.a.api, ...linked);
    await fleet.mysql.query('SET GLOBAL general_log = OFF');
    expect(body.items).toMatchObject(linked);
    expect(await count(`mysql.general_log WHERE argument LIKE '%@example.com%'`)).toBe(6);
    const externalIds = linked.map(({ externalId }) => externalId);
    expect(await count('users WHERE external_id IN (?)', [externalIds])).toBe(1000);
  });

  it('refuses a bad row alone, and says what happened to each', async () => {
    const [{ email }, fresh, known] = [await member(), newEmail(), newEmail()];
    await importUsers(fleet.a.api, { email: known });
    const rows = [
      { email, externalId: 'mine' },
      { email: fresh },
      { email: null, nickname: ' ' },
      { email: known },
    ];
    expect(await importUsers(fleet.a.api, ...rows)).toMatchObject({
      status: 201,
      body: {
        refused: 2,
        items: [
          { result: 'refused', code: 'email_taken' },
          { result: 'created', email: fresh },
          {
            result: 'refused',
            code: 'invalid_row',
            detail: expect.stringMatching(/email.*nickname/),
          },
          { result: 'unchanged', email: known },
        ],
      },
    });
    expect(await count(`users WHERE email = ? OR external_id = 'mine'`, [fresh])).toBe(1);
  });

  it('refuses a row of the wrong form alone too, and takes a number for an external id', async () => {
    const good = { email: newEmail(), nickname: 'Ada', externalId: 8100 };
    const users = [null, { email: newEmail() }, { ...good, phone: '1' }, good];
    const { body } = await fleet.a.api.admin.post('/v1/admin/users', { body: { users } });
    expect(body.items).toMatchObject([
      { code: 'invalid_row', detail: expect.stringMatching(/^row: /) },
      { code: 'invalid_row', detail: expect.stringMatching(/^nickname: /) },
      { code: 'invalid_row', detail: expect.stringContaining('phone') },
      { result: 'created', externalId: '8100' },
    ]);
  });

  it('lets two users swap emails', async () => {
    const [one, two] = [1, 2].map(() => ({ email: newEmail(), externalId: randomUUID() }));
    const { body } = await importUsers(fleet.a.api, one, two);
    const swapped = [
      { ...one, email: two.email },
      { ...two, email: one.email },
    ];
    expect((await importUsers(fleet.b.api, ...swapped)).body.refused).toBe(0);
    for (const [at, { id }] of body.items.entries()) {
      expect((await fleet.a.api.admin.get(`/v1/admin/users/${id}`)).body).toMatchObject(
        swapped[at],
      );
    }
  });

  it('leaves a user their email if the new one is taken while the import runs', async () => {
    const [person, wanted] = [{ email: newEmail(), externalId: randomUUID() }, newEmail()];
    const [{ id }] = (await importUsers(fleet.a.api, person)).body.items;
    const [answer] = await inOrderAtLockOf(
      fleet.mysql,
      ['users', id],
      [() => importUsers(fleet.a.api, { ...person, email: wanted })],
      () => signUp(fleet.b.api, { email: wanted }),
    );
    expect(answer.body.items).toMatchObject([{ code: 'email_taken' }]);
    expect(await count('users WHERE id = ? AND email = ?', [id, person.email])).toBe(1);
  });

  it('links an external id, then matches on it first and follows its email', async () => {
    const { api } = fleet.a;
    const [first, second, externalId] = [newEmail(), `a+${newEmail()}`, randomUUID()];
    const [{ id }] = (await importUsers(api, { email: first, nickname: 'Kept' })).body.items;
    await importUsers(api, { email: first, externalId });
    const moved = await importUsers(api, { email: second, externalId });
    expect(moved.body.items).toEqual([
      { result: 'updated', id, email: second, nickname: 'Kept', externalId },
    ]);

    const search = async (query) => (await api.admin.get(`/v1/admin/users?${query}`)).body.items;
    const { body: account } = await api.admin.get(`/v1/admin/users/${id}`);
    expect(account).toMatchObject({ id, email: second, externalId, status: 'active' });
    expect(await search(`email=${second.toUpperCase()}`)).toEqual([account]);
    expect(await search(`externalId=${externalId}`)).toEqual([account]);
    expect(await search(`email=${first}`)).toEqual([]);
  });

  it('lets one of two external ids that race for a user have them', async () => {
    const email = newEmail();
    const [{ id }] = (await importUsers(fleet.a.api, { email })).body.items;
    const link =
      ({ api }) =>
      () =>
        importUsers(api, { email, externalId: randomUUID() });
    const answers = await inOrderAtLockOf(fleet.mysql, ['users', id], fleet.instances.map(link));
    expect(answers.map(({ body }) => body.items[0].result)).toEqual(['updated', 'refused']);
  });

  it('opens no session if one of the users is unknown or disabled', async () => {
    const { api } = fleet.a;
    const [{ id }, disabled] = await createShoppers(api, 2);
    await api.admin.post(`/v1/admin/users/${disabled.id}/disable`);
    const open = (userIds) => api.admin.post('/v1/admin/sessions', { body: { userIds } });
    expect((await open([id, 1e9])).body).toMatchObject({ status: 404, userIds: [1e9] });
    expect(outcome(await open([id, disabled.id]))).toBe('409 account_disabled');
    expect(await count('sessions WHERE user_id = ?', [id])).toBe(1);
  });
});

describe('staff keys', () => {
  const issue = (body) => fleet.a.api.admin.post('/v1/admin/keys', { body });
  const currents = (token) =>
    Promise.all(fleet.instances.map(({ api }) => api.get('/v1/admin/keys/current', { token })));

  it('are shown once, stored hashed, and refused everywhere as soon as they are revoked', async () => {
    const { body: key } = await issue({ name: ' Zoë ', scopes: ['Orders ', 'read', 'orders'] });
    const { token, ...shown } = key;
    expect(shown).toMatchObject({ name: 'Zoë', scopes: ['read', 'orders'] });
    expect((await fleet.b.api.admin.get('/v1/admin/keys')).body.items[0]).toEqual(shown);
    const stored = JSON.stringify(await fleet.mysql.query('SELECT * FROM staff_keys'));
    expect(stored).not.toContain(token.slice(4));
    const holder = { body: { name: 'Zoë', scopes: ['read', 'orders'], isAdmin: false } };
    expect(await currents(token)).toMatchObject([holder, holder]);

    expect(outcome(await fleet.a.api.admin.delete(`/v1/admin/keys/${key.id}`))).toBe('204');
    expect((await currents(token)).map(({ status }) => status)).toEqual([401, 401]);
    expect(outcome(await issue({ name: 'Zoë', scopes: ['read'] }))).toBe('201');
  });

  it('end on every instance when SQL deletes them', async () => {
    const { id, token } = (await issue({ name: 'Deleted', scopes: ['read'] })).body;
    expect((await currents(token)).map(outcome)).toEqual(['200', '200']);
    await fleet.mysql.query('DELETE FROM staff_keys WHERE id = ?', [id]);
    await until(async () => (await currents(token)).every(({ status }) => status === 401));
  });

  it('cannot have a name that would pass for another in the record, or a misspelt scope', async () => {
    await issue({ name: 'René', scopes: ['read'] });
    for (const name of ['rene', 'admin_token', 'ＯＲＤＥＲＳ_TOKEN']) {
      expect(outcome(await issue({ name, scopes: ['read'] }))).toBe('409 name_taken');
    }
    expect(outcome(await issue({ name: 'A\u200bda', scopes: ['read'] }))).toBe(
      '400 invalid_request',
    );
    expect((await issue({ name: 'Ada', scopes: ['read', 'catalog'] })).body.errors).toEqual([
      {
        field: 'scopes.1',
        message: 'Must be one of read, catalogue, orders, users, operate, door',
      },
    ]);
  });
});

describe('ending sessions', () => {
  const admin = () => fleet.a.api.admin;
  const newPassword = 'battery staple';
  const shutOut = {
    disabling: ({ id }) => admin().post(`/v1/admin/users/${id}/disable`),
    erasing: ({ id }) => admin().post(`/v1/admin/users/${id}/erase`),
    'setting a password': ({ id }) =>
      admin().put(`/v1/admin/users/${id}/password`, { body: { password: newPassword } }),
    'changing the password': ({ token }, currentPassword = PASSWORD) =>
      fleet.a.api.put('/v1/me/password', { token, body: { currentPassword, newPassword } }),
  };

  it('signs out one session, on every instance', async () => {
    const { id, token } = await member();
    const other = await tokenFor(fleet.a.api, id);
    expect((await fleet.a.api.delete('/v1/sessions/current', { token })).status).toBe(204);
    expect(await statusesOf(token)).toEqual([401, 401]);
    expect(await statusesOf(other)).toEqual([200, 200]);
  });

  it.each(Object.entries(shutOut))(
    'by %s is at once, and spares no sign-in that races with it',
    async (_, change) => {
      const user = await member();
      const attempt = () => signIn(fleet.b.api, user.email);
      const requests = [() => change(user), attempt];
      const [changed, late] = await inOrderAtLockOf(fleet.mysql, ['users', user.id], requests);
      expect(changed.status).toBeLessThan(300);
      expect(outcome(late)).toMatch(/^(401 invalid_credentials|403 account_disabled)$/);
      expect(await statusesOf(user.token)).toEqual([401, 401]);
    },
  );

  it('ends a session that was opened just ahead, and enabling does not bring it back', async () => {
    const user = await member();
    const [early] = await inOrderAtLockOf(
      fleet.mysql,
      ['users', user.id],
      [() => signIn(fleet.b.api, user.email), () => shutOut.disabling(user)],
    );
    expect(early.status).toBe(201);
    expect((await admin().post(`/v1/admin/users/${user.id}/enable`)).body.status).toBe('active');
    expect(await statusesOf(early.body.token)).toEqual([401, 401]);
    expect(await statusesOf(await tokenFor(fleet.a.api, user.id))).toEqual([200, 200]);
  });

  it('changes a password only for who knows it, and gives them a new session', async () => {
    const user = await member();
    const change = shutOut['changing the password'];
    expect(outcome(await change(user, 'a guess'))).toBe('403 wrong_password');
    expect(await statusesOf((await change(user)).body.token)).toEqual([200, 200]);
    expect(outcome(await signIn(fleet.b.api, user.email, newPassword))).toBe('201');
  });

  it('erases personal data for good, and frees the email', async () => {
    const person = { email: newEmail(), externalId: randomUUID(), nickname: 'Personal' };
    const [{ id }] = (await importUsers(fleet.a.api, person)).body.items;
    await fleet.b.api.get(`/v1/users/${id}`);
    expect((await shutOut.erasing({ id })).body).toMatchObject({ email: null, status: 'erased' });
    expect((await fleet.b.api.get(`/v1/users/${id}`)).body.nickname).toBe('Erased user');

    const row = JSON.stringify(await fleet.mysql.query('SELECT * FROM users WHERE id = ?', [id]));
    expect(Object.values(person).filter((value) => row.includes(value))).toEqual([]);
    expect(outcome(await shutOut.erasing({ id }))).toBe('200');
    expect(outcome(await admin().post(`/v1/admin/users/${id}/enable`))).toBe('409 account_erased');
    expect((await importUsers(fleet.a.api, person)).body.items[0].id).toBeGreaterThan(id);
  });

  it("erases the metadata of the user's orders, and of nobody else's", async () => {
    const { api } = fleet.a;
    const [buyers, product] = [await createShoppers(api, 2), await createProduct(api)];
    const payments = ['auth_1', 'auth_2'].map((paymentRef) => ({
      paymentRef,
      metadata: { address: '1 Quay Street' },
    }));
    const orders = await Promise.all(buyers.map((buyer) => hold(api, buyer, product)));
    for (const [n, order] of orders.entries()) await amend(api, order, 'confirm', payments[n]);

    await shutOut.erasing(buyers[0]);
    const after = await Promise.all(orders.map(({ id }) => admin().get(`/v1/admin/orders/${id}`)));
    expect(after.map(({ body }) => body)).toMatchObject([
      { ...payments[0], metadata: null },
      payments[1],
    ]);
  });

  it('keeps the newest 100 sessions of a user who signs in', async () => {
    const { id, email, token } = await member();
    await admin().post('/v1/admin/sessions', { body: { userIds: Array(99).fill(id) } });
    await signIn(fleet.a.api, email);
    expect(await count('sessions WHERE user_id = ?', [id])).toBe(100);
    expect(await statusesOf(token)).toEqual([401, 401]);
  });

  it('refuses expired sessions, and clears them but no others', async () => {
    const shoppers = await createShoppers(fleet.a.api, 1100);
    const live = (await count('sessions')) - shoppers.length;
    const ids = shoppers.map(({ id }) => id);
    const expire =
      'UPDATE sessions SET expires_at = NOW() - INTERVAL 1 SECOND WHERE user_id IN (?)';
    await fleet.mysql.query(expire, [ids]);
    expect(await statusesOf(shoppers[0].token)).toEqual([401, 401]);
    await admin().post('/v1/admin/added/sweep');
    await until(async () => (await count('sessions')) === live);
  });
});
