import { Injectable } from '@nestjs/common';
import {
  Column,
  DataSource,
  Entity,
  JoinColumn,
  ManyToOne,
  OneToMany,
  PrimaryColumn,
} from 'typeorm';
import { CacheRegistry } from '../../src/common/cache/cache-registry.js';
import {
  CachedRead,
  Caches,
  Database,
  defineCache,
  DelayedEvict,
  Health,
} from '../../src/index.js';
import { settle } from '../../src/testing/index.js';
import { type AppOptions, startApp } from '../support/app.js';
import { startLink, until } from '../support/index.js';

const TABLES = [
  'CREATE TABLE authors (id INT PRIMARY KEY, name VARCHAR(50) NOT NULL)',
  `CREATE TABLE posts (
    id INT PRIMARY KEY, slug VARCHAR(50) COLLATE utf8mb4_general_ci NOT NULL UNIQUE,
    title VARCHAR(50) NOT NULL, author_id INT NOT NULL, KEY (author_id))`,
  `CREATE TABLE comments (
    id INT PRIMARY KEY, post_id INT NOT NULL, text VARCHAR(50) NOT NULL,
    FOREIGN KEY (post_id) REFERENCES posts (id) ON DELETE CASCADE)`,
];

export async function createBlog(mysql) {
  for (const statement of TABLES) await mysql.query(statement);
}

@Entity('authors')
export class Author {
  @PrimaryColumn('int') id: number;
  @Column('varchar') name: string;
}

@Entity('posts')
export class Post {
  @PrimaryColumn('int') id: number;
  @Column('varchar') slug: string;
  @Column('varchar') title: string;
  @ManyToOne(() => Author) @JoinColumn({ name: 'author_id' }) author: Author;
  @OneToMany(() => Comment, (comment) => comment.post) comments: any[];
}

@Entity('comments')
export class Comment {
  @PrimaryColumn('int') id: number;
  @Column('varchar') text: string;
  @ManyToOne(() => Post) @JoinColumn({ name: 'post_id' }) post: Post;
}

export const pages = defineCache<string, Post>({
  name: 'page',
  dependsOn: {
    'posts.slug': (_post, slug) => slug,
    'authors.id': (post) => post?.author?.id,
    'comments.post_id': (post) => post?.id,
  },
});
export const titlesByAuthor = defineCache<number, string[]>({
  name: 'titles-by-author',
  dependsOn: { 'posts.author_id': (_titles, authorId) => authorId },
});

@Injectable()
export class Blog {
  /** The slug of each load of a page. */
  loaded: string[] = [];
  /** A load waits for this once it has read its rows. */
  afterRead: (() => Promise<unknown>) | undefined;

  constructor(readonly dataSource: DataSource) {}

  @CachedRead(pages)
  async page(slug: string): Promise<Post | null> {
    this.loaded.push(slug);
    const [post] = await this.dataSource.getRepository(Post).find({
      where: { slug },
      relations: { author: true, comments: true },
      order: { comments: { id: 'ASC' } },
    });
    await this.afterRead?.();
    return post ?? null;
  }

  @CachedRead(titlesByAuthor)
  async titlesBy(authorId: number): Promise<string[]> {
    const rows = await this.sql(
      'SELECT title FROM posts WHERE author_id = ? ORDER BY id',
      authorId,
    );
    return rows.map(({ title }) => title);
  }

  @DelayedEvict()
  async change(work: () => Promise<unknown>): Promise<unknown> {
    return work();
  }

  /** One statement under `@DelayedEvict()`. */
  write(statement: string, ...parameters: unknown[]) {
    return this.change(() => this.sql(statement, ...parameters));
  }

  sql(statement: string, ...parameters: unknown[]) {
    return this.dataSource.query(statement, parameters);
  }
}

/** An app with the blog in this process, which reaches Redis through a link of its own. */
export async function startBlog({ providers = [], entities = [], ...options }: AppOptions) {
  const redisLink = await startLink(options.redis);
  const app = await startApp({
    ...options,
    redis: redisLink,
    entities: [Author, Post, Comment, ...entities],
    providers: [Blog, ...providers],
  });
  const health = () => app.get(Health).report();
  await until(() => health().cache.status === 'up');
  return {
    app,
    redisLink,
    health,
    blog: app.get(Blog),
    caches: app.get(Caches),
    database: app.get(Database),
    count: (cache, metric): number => app.get(CacheRegistry).of(cache).metrics[metric].value,
    settle: () => settle(app),
    stop: () => app.close().then(() => redisLink.stop()),
  };
}

let lastId = 0;

/** A post by a new author, with no comments. */
export async function addPost(mysql) {
  const id = ++lastId;
  await mysql.query(`INSERT INTO authors VALUES (?, 'Old')`, [id]);
  await mysql.query(`INSERT INTO posts VALUES (?, ?, 'Title', ?)`, [id, `post-${id}`, id]);
  return { id, slug: `post-${id}` };
}
