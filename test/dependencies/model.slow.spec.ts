import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { latch, startAll, stopAll, until, useServers } from '../support/index.js';
import { Author, Comment, createBlog, Post, startBlog } from './blog.js';

const NODES = 3;
const POSTS = [0, 1];
/** What is allowed for a write with no decorator, or whose writer may not have reached Redis. */
const LATE_MS = 2_000;
/** And for another program's write while the binlog's reader is being replaced. */
const NEW_LEADER_MS = 5_000;

const servers = useServers({ topology: 'single' });
const sql = (statement, ...parameters) => servers.mysql.query(statement, parameters);
let nodes;
let lastId = 0;

beforeAll(async () => {
  await createBlog(servers.mysql);
  nodes = await startAll(Array.from({ length: NODES }, () => startBlog(servers)));
});
afterAll(() => stopAll(nodes));

const outline = (post) =>
  JSON.stringify(post && [post.title, post.author.name, post.comments.map(({ text }) => text)]);

interface State {
  /** Each post's page, as an outline. */
  pages: string[];
  /** From when no read may see an earlier state. */
  bindsAt: number;
}

/** Drives the fleet, and keeps the history of what each page should show. */
class Run {
  /** The ids of the two posts, and of the two authors. */
  private readonly ids = POSTS.map(() => ++lastId);
  private readonly history: State[] = [];
  private readonly reads: Promise<unknown>[] = [];
  private readonly seen: { post: number; page: string; oldest: number }[] = [];
  private readonly disturbed = new Set<number>();
  private readonly gates: ReturnType<typeof latch>[] = [];
  private hasLostStream = false;
  /** Until a page is known to be made of other rows, writes to those rows cannot evict it. */
  private rowsChangeAt = 0;

  async begin() {
    for (const id of this.ids) {
      await sql(`INSERT INTO authors VALUES (?, 'First')`, id);
      await sql(`INSERT INTO posts VALUES (?, ?, 'First', ?)`, id, `post-${id}`, id);
    }
    await Promise.all(
      nodes.map((node) => until(() => node.settle().then(() => true), { timeout: 30_000 })),
    );
    await this.record(0);
  }

  async read(first) {
    for (let index = first; index < first + NODES; index++) {
      const reading = Promise.all(POSTS.map((post) => this.checkedRead(index % NODES, post)));
      this.reads.push(reading);
      // A read that is held up stays in flight, across the steps that follow.
      await Promise.race([reading, sleep(15)]);
    }
  }

  async write(index, change, post) {
    const { blog } = nodes[index];
    await blog.change(() => this[change](blog.dataSource, this.ids[post], this.ids[1 - post]));
    await this.record(this.disturbed.has(index) ? LATE_MS : 0, change);
    await this.read(index + 1);
  }

  async writeUndecorated(index, change, post) {
    await this[change](nodes[index].blog.dataSource, this.ids[post], this.ids[1 - post]);
    await this.record(LATE_MS + (this.hasLostStream ? NEW_LEADER_MS : 0), change);
  }

  async writeFromOutside(post) {
    await sql('UPDATE authors SET name = ? WHERE id = ?', this.text(), this.ids[post]);
    await this.record(LATE_MS + (this.hasLostStream ? NEW_LEADER_MS : 0));
  }

  async rollBack(index, change, post) {
    const { blog } = nodes[index];
    const writing = blog.change(async () => {
      await this[change](blog.dataSource, this.ids[post], this.ids[1 - post]);
      await blog.page(`post-${this.ids[post]}`);
      throw new Error('undo');
    });
    await expect(writing).rejects.toThrow('undo');
    await this.read(index);
  }

  /** The instance's next loads read their rows, and then wait until `heal`. */
  holdLoads(index) {
    const gate = latch();
    this.gates.push(gate);
    nodes[index].blog.afterRead = () => gate.opened;
  }

  /** The first instance is spared: the promise needs one that reaches both servers. */
  disturb(index, how) {
    if (index === 0) return;
    this.disturbed.add(index);
    nodes[index].redisLink[how]();
  }

  async killStream() {
    this.hasLostStream = true;
    const dumps = await sql(
      `SELECT id FROM information_schema.processlist WHERE command = 'Binlog Dump'`,
    );
    // It may have ended by itself meanwhile.
    for (const { id } of dumps) await sql('KILL ?', id).catch(() => {});
  }

  async heal() {
    for (const { redisLink, blog } of nodes) {
      redisLink.heal();
      blog.afterRead = undefined;
    }
    for (const gate of this.gates.splice(0)) gate.open();
    await Promise.all(this.reads);
    await this.read(0);
  }

  async end() {
    await this.heal();
    const lastBinds = Math.max(...this.history.map(({ bindsAt }) => bindsAt));
    await sleep(Math.max(0, lastBinds - performance.now()));
    await this.read(0);
    await Promise.all(this.reads);
    const wrong = this.seen.filter(
      ({ post, page, oldest }) =>
        !this.history.slice(oldest).some(({ pages }) => pages[post] === page),
    );
    const history = this.history.map(({ pages }) => pages);
    expect(wrong.length > 0 && { wrong, history }).toBe(false);
  }

  saveAuthor(dataSource, id) {
    return dataSource.getRepository(Author).save({ id, name: this.text() });
  }

  retitle(dataSource, id) {
    return dataSource
      .createQueryBuilder()
      .update(Post)
      .set({ title: this.text() })
      .where({ id })
      .execute();
  }

  comment(dataSource, id) {
    const insert = 'INSERT INTO comments SELECT ?, id, ? FROM posts WHERE id = ?';
    return dataSource.query(insert, [++lastId, this.text(), id]);
  }

  editComments(dataSource, id) {
    return dataSource.getRepository(Comment).update({ post: { id } }, { text: this.text() });
  }

  move(dataSource, id, other) {
    return dataSource.query('UPDATE posts SET author_id = ? - author_id WHERE id = ?', [
      id + other,
      id,
    ]);
  }

  /** Its comments go by the foreign key. */
  remove(dataSource, id) {
    return dataSource.getRepository(Post).delete(id);
  }

  restore(dataSource, id) {
    return dataSource.query('INSERT IGNORE INTO posts VALUES (?, ?, ?, ?)', [
      id,
      `POST-${id}`,
      this.text(),
      id,
    ]);
  }

  private text() {
    return `Text ${++lastId}`;
  }

  /** Reads the truth with SQL of its own. */
  private async record(lateMs, change = '') {
    const bindsAt = Math.max(performance.now() + lateMs, this.rowsChangeAt);
    if (['move', 'restore'].includes(change)) this.rowsChangeAt = bindsAt;
    const pages = this.ids.map(async (id) => {
      const [post] = await sql(
        'SELECT * FROM posts JOIN authors ON authors.id = author_id WHERE posts.id = ?',
        id,
      );
      const comments = await sql('SELECT text FROM comments WHERE post_id = ? ORDER BY id', id);
      return outline(post ? { title: post.title, author: post, comments } : null);
    });
    this.history.push({ pages: await Promise.all(pages), bindsAt });
  }

  private async checkedRead(index, post) {
    const began = performance.now();
    // A write binds only the pages that it changed.
    const oldest = this.history.findLastIndex(
      ({ pages, bindsAt }, at) =>
        bindsAt <= began && pages[post] !== this.history[at - 1]?.pages[post],
    );
    const page = outline(await nodes[index].blog.page(`post-${this.ids[post]}`));
    this.seen.push({ post, page, oldest: Math.max(0, oldest) });
  }
}

const node = fc.nat(NODES - 1);
const post = fc.constantFrom(...POSTS);
const change = fc.constantFrom(
  ...['saveAuthor', 'saveAuthor', 'retitle', 'comment', 'comment', 'editComments', 'move'],
  ...['remove', 'restore'],
);
const step = (weight, name, ...args: fc.Arbitrary<unknown>[]) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(name), ...args),
});
const steps = fc.array(
  fc.oneof(
    step(6, 'read', node),
    step(20, 'write', node, change, post),
    step(2, 'writeUndecorated', node, change, post),
    step(2, 'writeFromOutside', post),
    step(2, 'rollBack', node, change, post),
    step(6, 'holdLoads', node),
    step(1, 'disturb', node, fc.constantFrom('holdReplies', 'stall', 'cut')),
    step(1, 'killStream'),
    step(7, 'heal'),
  ),
  { minLength: 30, maxLength: 30 },
);

it('reads only pages that the history allows, over a join of three tables', async () => {
  await fc.assert(
    fc.asyncProperty(steps, async (script) => {
      const run = new Run();
      await run.begin();
      for (const [name, ...args] of script) await run[name](...args);
      await run.end();
    }),
    { seed: 14, numRuns: 6, unbiased: true, endOnFailure: true },
  );
}, 180_000);
