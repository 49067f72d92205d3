import { TABLE_OPTIONS } from 'breakwater';
import type { MigrationInterface, QueryRunner } from 'typeorm';

export class CreateFollows1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE IF NOT EXISTS follows (
      id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
      follower_id BIGINT UNSIGNED NOT NULL,
      followee_id BIGINT UNSIGNED NOT NULL,
      mutual BOOLEAN NOT NULL,
      UNIQUE KEY follows_once (follower_id, followee_id),
      KEY follows_followers (followee_id, id),
      KEY follows_following (follower_id, id),
      KEY follows_mutuals (follower_id, mutual, id)
    ) ${TABLE_OPTIONS}`);
    await runner.query(`CREATE TABLE IF NOT EXISTS follow_counts (
      user_id BIGINT UNSIGNED NOT NULL PRIMARY KEY,
      followers INT NOT NULL DEFAULT 0,
      following INT NOT NULL DEFAULT 0
    ) ${TABLE_OPTIONS}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE follow_counts, follows');
  }
}
